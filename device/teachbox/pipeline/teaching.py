"""From a press, a photo or a clip to the examples that are stored for it."""

import hashlib
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.pipeline.base import Item, Modality, Sample
from teachbox.sources.base import Frame
from teachbox.store import Burst, NewExample

MAX_COUNTED_BURSTS = (
    64  # bursts; past this many, a class's size no longer matters to `Modality.augment`
)


class Recording:
    """Takes in frames, and keeps the few samples that are worth teaching."""

    def __init__(self, modality: Modality, region: Region, *, pressed: bool) -> None:
        self.region = region
        self._sampler = modality.sampler(region, live=False, pressed=pressed)
        self._recorder = modality.recorder()

    def feed(self, frame: Frame) -> None:
        for sample in self._sampler.feed(frame):
            self._recorder.offer(sample)

    def finish(self) -> Sequence[Sample]:
        for sample in self._sampler.flush():
            self._recorder.offer(sample)
        return self._recorder.chosen()


def record(
    modality: Modality, frames: Iterable[Frame], region: Region, name: str
) -> Sequence[Sample]:
    recording = Recording(modality, region, pressed=False)
    for frame in frames:
        recording.feed(frame)
    if samples := recording.finish():
        return samples
    raise InputError(f"There is nothing to teach in {name}: it is empty or silent.")


def make_burst(
    modality: Modality,
    samples: Sequence[Sample],
    *,
    known: int,
    rotate: bool,
    source: str | None = None,
) -> Burst:
    views = modality.augment(samples, known=min(known, MAX_COUNTED_BURSTS), rotate=rotate)
    examples = zip(views, map(modality.encode, samples), strict=True)
    return Burst([NewExample(vectors, media) for vectors, media in examples], source)


def source_hash(item: Item) -> str | None:
    """What tells a file from all others, so that teaching it again adds nothing."""
    if not isinstance(item, str | PathLike):
        return None
    try:
        with Path(item).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(f"{item} can't be read: {error.strerror}.") from error
