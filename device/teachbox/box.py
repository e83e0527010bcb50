"""The public API: teach, classify, edit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Self

import numpy as np

from teachbox import extractors
from teachbox.core.arrays import Picture, Vector, Vectors
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.core.prediction import Prediction
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.core.tuning import DEFAULT_K, DEFAULT_RULE, DEFAULT_SENSITIVITY
from teachbox.errors import InputError
from teachbox.index.building import IndexBuilder
from teachbox.index.index import Index
from teachbox.pipeline import modality_for
from teachbox.pipeline.base import Item, Sample
from teachbox.pipeline.inspection.inspector import Inspector, require_support
from teachbox.pipeline.items import Items, describe, each_item
from teachbox.pipeline.teaching import BurstMaker, Recording, source_hash
from teachbox.pipeline.tracking import Span, Tracker, spans
from teachbox.sources.base import Frame
from teachbox.store import Burst, Edit, Store, Take
from teachbox.store.database import stored_model
from teachbox.util.parallel import map_in_parallel

DEFAULT_MODEL = "mobilenet"


class Box:
    """A store with its model and decision rule. Any number of threads may share one.

    An item is a file's path, a PIL image, an RGB array, sound as `(samples, rate)`, or a vector.
    """

    def __init__(
        self,
        store: str | PathLike[str],
        model: str | PathLike[str] | None = None,
        *,
        rule: str = DEFAULT_RULE,
        segments: int | None = None,
        k: int = DEFAULT_K,
        sensitivity: float = DEFAULT_SENSITIVITY,
        region: Region | Sequence[float] | None = None,
        inspect: Sequence[str] = (),
        on_download: Callable[[int, int], None] | None = None,
    ) -> None:
        """Open the store in a folder, or start one. A store remembers its model and region.

        The classes in `inspect` are inspected by this box, whatever their kind in the store.
        """
        folder = Path(expanduser(store))  # noqa: PTH111 (pathlib's can raise)
        stored = stored_model(folder)
        name = str(model) if model is not None else stored.name if stored else DEFAULT_MODEL
        self.extractor = extractor = extractors.load(name, progress=on_download, stored=stored)
        self.modality = modality_for(self.extractor)
        self._region = None if region is None else Region.parse(region)
        settings = rule, segments, k, sensitivity, extractor.patch_grids
        builder = IndexBuilder.checked(extractor.identity, extractor.tuning, *settings)
        named = list(map(check_label, [inspect] if isinstance(inspect, str) else inspect))
        if named:
            require_support(extractor)
        self.store = Store(folder, extractor.identity, extractor.without_patches)
        self.index = Index(self.store, builder)
        self.inspector = Inspector(
            self.store, extractor, self.modality, builder.params.sensitivity, named
        )
        self._has_taught = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type:
            self._has_taught = False
        self.close()

    def close(self) -> None:
        """After much teaching this refits first, so that the next program starts at once."""
        try:
            if self._has_taught:
                self._has_taught = False
                self.index.refit_if_due()
        finally:
            self.index.close()
            self.store.close()

    @property
    def region(self) -> Region:
        """The part of each picture that is looked at. Setting it changes no earlier take."""
        if self.store.model.medium != "picture":
            return WHOLE_FRAME
        return self._region or self.store.region()

    @region.setter
    def region(self, region: Region | Sequence[float]) -> None:
        self.store.set_region(Region.parse(region), instead_of=self._region)
        self._region = None

    # Teaching

    def teach(
        self, label: str, items: Items, *, rotate: bool = False, inspect: bool = False
    ) -> Take | None:
        """Teach items or folders as one take, on disk on return; if any is bad, none is taught.

        Returns None if they were all files that the class already holds. With `rotate`, pictures
        are also recognised at any angle. With `inspect` they are good parts, one to an item.
        """
        if inspect:
            require_support(self.extractor)
        region = self.region
        prepare = self.preparer(label, region, rotate=rotate)
        bursts = map_in_parallel(prepare, enumerate(self._each(items)))
        if not bursts:
            raise InputError(f'Nothing was given to teach as "{label}".')
        with self.store.one_edit(f'teach "{check_label(label)}"') if inspect else nullcontext():
            take = self.add(label, [burst for burst in bursts if burst], region)
            if inspect:
                self.set_kind(label, "inspected")
        return take

    def preparer(
        self, label: str, region: Region, *, rotate: bool
    ) -> Callable[[tuple[int, Item]], Burst | None]:
        """A function that embeds the n-th new item of a class, unless the class has it already."""
        maker = BurstMaker(self.modality, self.store, label, rotate=rotate)

        def prepare(numbered: tuple[int, Item]) -> Burst | None:
            position, item = numbered
            source = source_hash(item)
            if source and self.store.has_source(label, source, region):
                return None
            return maker.make(self.record(item, region), position, source)

        return prepare

    def record(self, item: Item, region: Region) -> Sequence[Sample]:
        """The few pictures or windows of an item that are worth teaching."""
        recording = Recording(self.modality, region, pressed=False)
        for frame in self._frames(item, region):
            recording.feed(frame)
        if samples := recording.finish():
            return samples
        raise InputError(f"There is nothing to teach in {describe(item)}: it is empty or silent.")

    def teach_samples(
        self, label: str, samples: Sequence[Sample], region: Region, *, rotate: bool
    ) -> Take | None:
        """Teach samples that are embedded already, as a take of one burst."""
        burst = BurstMaker(self.modality, self.store, label, rotate=rotate).make(samples)
        return self.add(label, [burst], region)

    def add(self, label: str, bursts: Sequence[Burst], region: Region) -> Take | None:
        """Store prepared bursts as one take. The store keeps a region that the box was given."""
        self._has_taught = True
        return self.store.add(label, bursts, region, keep_region=region == self._region)

    # Asking

    def classify(self, item: Item) -> Prediction:
        """The answer for a picture or vector, or one verdict for a whole video or clip."""
        verdict = self.modality.verdict(self._answers(item))
        if verdict is None:
            self.require_examples()
            return Prediction(label=None, best=None, confidence=0.0, scores={}, nearest=())
        return verdict

    def classify_many(self, items: Items) -> list[Prediction]:
        """Answers in order, worked out on all cores."""
        return map_in_parallel(self.classify, self._each(items))

    def plot(self, item: Item) -> tuple[Prediction, Picture]:
        """The answer, and the picture that gave it with its flaw map and `area` drawn in."""
        from teachbox.pipeline.inspection.plotting import plotted

        if self.store.model.medium != "picture":
            raise InputError("Only pictures can be plotted.")
        sampler = self.modality.sampler(region := self.region, live=False)
        frames = self._frames(item, region)
        return plotted((f, self._answer(sample)) for f in frames for sample in sampler.feed(f))

    def timeline(self, item: Item) -> Iterator[Span]:
        """What a video or clip shows when."""
        self.require_examples()
        return spans(map(self.tracker().step, self.samples(item)))

    def tracker(self, *, live: bool = False) -> Tracker:
        return Tracker(self.modality, self.index, self.inspector.inspect, live=live)

    def embed(self, item: Item, *, patches: bool = False) -> Vector:
        """The model's vector for an item; for a video or clip, the mean over it."""
        total, count = np.zeros(self.extractor.identity.dimension, np.float32), 0
        for sample in self.samples(item):
            if sample.vector is not None:
                total += sample.vector
                count += 1
        if not count:
            raise InputError(f"There is nothing to embed in {describe(item)}: it is silent.")
        return total[: self._width(patches)] / np.float32(count)

    def embed_many(self, items: Items, *, patches: bool = False) -> Vectors:
        vectors = map_in_parallel(partial(self.embed, patches=patches), self._each(items))
        return np.array(vectors, np.float32).reshape(-1, self._width(patches))

    def classes(self) -> dict[str, int]:
        """How many examples each class has, oldest class first."""
        return self.store.classes()

    def kinds(self) -> dict[str, Kind]:
        return self.store.kinds(self.classes())

    def forgotten(self) -> dict[str, int]:
        """What `purge` would erase: how many examples of each class."""
        return self.store.forgotten()

    def require_examples(self) -> None:
        if not self.classes():
            raise self.store.empty_error()

    # Editing: each is on disk on return; a number is that of the examples that it touched

    def rename(self, old: str, new: str) -> int:
        """If `new` exists, the two classes merge, and its kind stays."""
        return self.store.rename(old, new)

    def forget(self, label: str) -> int:
        return self.store.forget("label", label)

    def forget_take(self, take: Take | str) -> int:
        return self.store.forget("take", take.id if isinstance(take, Take) else take)

    def forget_example(self, example_id: str) -> int:
        return self.store.forget("id", example_id)

    def set_kind(self, label: str, kind: Kind) -> None:
        if kind == "inspected":
            require_support(self.extractor)
        self.store.set_kind(label, kind)

    def undo(self, *, dry_run: bool = False) -> Edit:
        """Take back the last edit made on this device; with `dry_run`, only say what that is."""
        return self.store.undo(dry_run=dry_run)

    def redo(self, *, dry_run: bool = False) -> Edit:
        """Make the last edit that was undone again, unless another has been made since."""
        return self.store.redo(dry_run=dry_run)

    def purge(self) -> int:
        """Erase all that has been forgotten, beyond undo."""
        return self.store.purge()

    def verify(self) -> list[str]:
        """Raise if the catalogue is damaged; rebuild damaged segment files, and name them."""
        self.store.verify()
        return self.index.verify()

    def refit(self) -> None:
        """Fit the rule to all examples now, instead of in the background."""
        self.index.refit()

    def samples(self, item: Item) -> Iterator[Sample]:
        """Each picture or window of an item, embedded."""
        region = self.region
        sampler = self.modality.sampler(region, live=False)
        for frame in self._frames(item, region):
            yield from sampler.feed(frame)
        yield from sampler.flush()

    def _answers(self, item: Item) -> Iterator[tuple[Sample, Prediction]]:
        last = None
        for sample in self.samples(item):
            if sample.vector is not None and sample.vector is not last:  # a steady sound repeats it
                last = sample.vector
                yield sample, self._answer(sample)

    def _answer(self, sample: Sample) -> Prediction:
        assert sample.vector is not None
        return self.inspector.inspect(sample, self.index.classify(sample.vector, sample.region))

    def _width(self, patches: bool) -> int:
        params = self.index.builder.params
        return params.model.dimension if patches else params.dimension

    def _each(self, items: Items) -> Iterator[Item]:
        return each_item(items, self.store.model.medium)

    def _frames(self, item: Item, region: Region) -> Iterator[Frame]:
        """Closing the box ends this, so that Ctrl-C need not wait for a long video."""
        for frame in self.modality.frames(item, region):
            self.store.require_open()
            yield frame
