"""Adding `flaw` to the answers for inspected classes, from the crops that the store keeps."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple, cast

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.core.prediction import Area, FlawMap, Prediction
from teachbox.core.region import WHOLE_FRAME
from teachbox.errors import InputError
from teachbox.extractors import Extractor
from teachbox.extractors.picture import PictureExtractor
from teachbox.media.jfif import pixel_aspect_of
from teachbox.pipeline.base import Modality, Sample
from teachbox.pipeline.inspection.good_parts import MIN_PARTS, GoodParts, Patches, score
from teachbox.rules.learned.area import area_of, box_around_peak
from teachbox.store import Store
from teachbox.store.clock import Change
from teachbox.store.snapshot import Entry
from teachbox.util.parallel import map_in_parallel

MAX_PICTURES = 128  # of a class
_WELL_WITHIN = 0.9  # of the limit
_RIM = 7  # the rim is a seventh of each side
_TURNS = 4  # pictures that a burst gives at least, if it was taught for any angle


class _View(NamedTuple):
    example: str
    degrees: float


class _Class(NamedTuple):
    change: Change  # of the store, up to which this holds
    patches: Mapping[_View, Patches] = {}
    good: GoodParts | None = None
    parts_needed: int = 0


def require_support(extractor: Extractor) -> None:
    if not extractor.finds_flaws:
        raise InputError(
            f"The model {extractor.identity.name} can't inspect parts; mobilenet and dinov2 can, "
            "and so can a picture model whose manifest has `flaws`."
        )


class Inspector:
    """Thread-safe. One press, photo or video counts as one good part."""

    def __init__(
        self,
        store: Store,
        extractor: Extractor,
        modality: Modality,
        sensitivity: float,
        named: Sequence[str],
    ) -> None:
        """The classes that are `named` are inspected, whatever their kind in the store."""
        self._store, self._extractor, self._sensitivity = store, extractor, sensitivity
        self._modality, self._named = modality, named
        self._classes: dict[str, _Class] = {}
        self._lock = threading.Lock()

    def named(self) -> set[str]:
        """What those classes are called now."""
        return {self._store.bindings.follow(name, merges=False) for name in self._named}

    def inspected(self, labels: Sequence[str]) -> dict[str, int]:
        """Those that are inspected, and how many more good parts each needs to be judged."""
        named, kinds, needed = self.named(), self._store.kinds(labels), {}
        for label in labels:
            if label in named or kinds[label] == "inspected":
                with self._store.snapshot() as snapshot:
                    parts = {entry.burst for entry in snapshot.members_with_media(label)}
                needed[label] = max(MIN_PARTS - len(parts), 0)
        return needed

    def inspect(self, sample: Sample, prediction: Prediction) -> Prediction:
        """A part keeps its label only if it has been judged, and found good."""
        if not sample.maps or prediction.best is None:
            return prediction
        _, _, good, parts_needed = self._class(prediction.best)
        if parts_needed:
            return replace(prediction, label=None, area=None, parts_needed=parts_needed)
        if good is None:
            return prediction
        values = good.flaw_map(Patches.of(sample.maps))
        if score(values) >= 1:
            # Stored crops have lost the sensor's grain, which alone can set a plain part apart.
            # So it is cleared if it is well within the limit once it is compressed as they were.
            compressed = good.flaw_map(self._patches(self._modality.encode(sample))) / _WELL_WITHIN
            values = min(values, compressed, key=score)
        judged = replace(prediction, flaw=score(values), flaw_map=FlawMap(values, sample.region))
        if judged.faulty:
            return replace(judged, label=None, area=_worst_spot(values).within(sample.region))
        return judged

    def _class(self, label: str) -> _Class:
        change = self._store.latest_change()
        if (known := self._classes.get(label)) and known.change == change:
            return known
        with self._lock:
            known = self._classes.get(label) or _Class(change._replace(sequence=-1))
            if known.change != change:
                inspected = self.inspected([label])
                known = self._learn(label, known, change) if inspected else _Class(change)
                self._classes[label] = known
            return known

    def _learn(self, label: str, known: _Class, change: Change) -> _Class:
        """Only crops that are new to the class are embedded."""
        with self._store.snapshot() as snapshot:
            parts = dict(islice(_in_turn(snapshot.members_with_media(label)), MAX_PICTURES))
        if known.good and list(parts) == list(known.patches):
            return known._replace(change=change)
        found = map_in_parallel(lambda view: known.patches.get(view) or self._embed(view), parts)
        patches = {view: each for view, each in zip(parts, found, strict=True) if each}
        owners = [parts[view] for view in patches]
        if (needed := MIN_PARTS - len(set(owners))) > 0:
            return _Class(change, patches, parts_needed=needed)
        return _Class(change, patches, GoodParts(list(patches.values()), owners, self._sensitivity))

    def _embed(self, view: _View) -> Patches | None:
        """None if the crop has just been forgotten, or can't be read."""
        try:
            return self._patches(self._store.media(view.example), view.degrees)
        except InputError:
            return None

    def _patches(self, jpeg: bytes | None, degrees: float = 0) -> Patches:
        from teachbox.media.images import crop_and_resize, load_picture  # loads Pillow
        from teachbox.pipeline.augmentation import rotated

        extractor = cast(PictureExtractor, self._extractor)
        crop = crop_and_resize(load_picture(jpeg or b""), WHOLE_FRAME, extractor.size)
        if degrees:
            crop = rotated(crop, degrees, pixel_aspect_of(jpeg or b""))
        return Patches.of(extractor.look(crop)[1])


def _in_turn(entries: Iterator[Entry]) -> Iterator[tuple[_View, int]]:
    """Pictures with the number of their part: one of each part, newest first, then a second…"""
    from teachbox.pipeline.augmentation import stagger  # loads Pillow

    bursts: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        bursts[entry.burst].append(entry)
    queues = []
    for part, burst in enumerate(bursts.values()):
        views = [_View(entry.id, 0) for entry in burst]
        if burst[0].views > 1:
            # Counted from the oldest, so that a new part leaves the others' angles as they are.
            offset = stagger(len(bursts) - part)
            turned = (_View(burst[0].id, 360 * (n + offset) / _TURNS) for n in range(_TURNS))
            views[1:1] = turned
        queues.append([(view, part) for view in views])
    return filter(None, chain(*zip_longest(*queues)))


def _worst_spot(values: Vectors) -> Area:
    """A flaw further in comes before one at the rim, which may be a crumb or the next part."""
    rows, columns = values.shape
    inner = np.zeros_like(values)
    inside = np.s_[rows // _RIM : rows - rows // _RIM, columns // _RIM : columns - columns // _RIM]
    inner[inside] = values[inside]
    values = inner if inner.max() >= 1 else values
    return area_of(box_around_peak(values - values.max() / 2), rows, columns)
