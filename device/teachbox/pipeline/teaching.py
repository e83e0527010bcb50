"""From a press, a photo or a clip to the examples that are stored for it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from teachbox.core.labels import check_label
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.jfif import bounded, pixel_aspect_of
from teachbox.pipeline.base import Item, Modality, Sample
from teachbox.sources.base import Frame
from teachbox.store import Burst, NewExample, Store

_MAX_COUNTED_BURSTS = 64  # past this, a class's size no longer matters to `Modality.augment`


class Recording:
    """Takes in frames, and keeps the few samples that are worth teaching."""

    def __init__(self, modality: Modality, region: Region, *, pressed: bool) -> None:
        self.region = region
        self.begun = False
        self._sampler = modality.sampler(region, live=False, pressed=pressed)
        self._recorder = modality.recorder()

    def feed(self, frame: Frame) -> None:
        self.begun = True
        self.offer(self._sampler.feed(frame))

    def offer(self, samples: Sequence[Sample]) -> None:
        """In place of `feed`, for a picture that has been embedded already."""
        for sample in samples:
            self._recorder.offer(sample)

    def finish(self) -> Sequence[Sample]:
        self.offer(self._sampler.flush())
        return self._recorder.chosen()


class BurstMaker:
    """Augments and encodes the new bursts of one class. Thread-safe."""

    def __init__(self, modality: Modality, store: Store, label: str, *, rotate: bool) -> None:
        self._modality, self._rotate = modality, rotate
        self._known = store.count_bursts(check_label(label), up_to=_MAX_COUNTED_BURSTS)

    def make(
        self, samples: Sequence[Sample], position: int = 0, source: str | None = None
    ) -> Burst:
        """`position` counts the new bursts before this one, so that each gets other angles."""
        known = min(self._known + position, _MAX_COUNTED_BURSTS)
        views = self._modality.augment(samples, known=known, rotate=self._rotate)
        examples = zip(views, map(self._modality.encode, samples), strict=True)
        return Burst([NewExample(vectors, media) for vectors, media in examples], source)


def sample_from_media(modality: Modality, media: bytes | None) -> Sample | None:
    """A stored crop or clip, embedded anew; None if there is none that this model can use."""
    if media is None:
        return None
    recording = Recording(modality, WHOLE_FRAME, pressed=False)
    try:
        for frame in modality.frames(modality.decode(media), WHOLE_FRAME):
            recording.feed(frame)
    except InputError:
        return None
    if not (samples := recording.finish()):
        return None
    sample = samples[len(samples) // 2]
    return replace(sample, pixel_aspect=bounded(sample.pixel_aspect * pixel_aspect_of(media)))


def source_hash(item: Item) -> str | None:
    """What tells a file from all others, so that teaching it again adds nothing."""
    if not isinstance(item, str | PathLike):
        return None
    try:
        with Path(item).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise InputError(f"{item} can't be read: {error.strerror}.") from error
