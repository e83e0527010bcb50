"""What teaching, classifying and the live loop need from a medium."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import FeatureMaps, Vector, Vectors
from teachbox.core.prediction import Prediction
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.sources.base import Frame

if TYPE_CHECKING:
    from PIL.Image import Image

# A file or its bytes, a picture, a vector, sound at 16 kHz, or sound with its rate.
Item: TypeAlias = "str | PathLike[str] | bytes | Image | NDArray[Any] | tuple[NDArray[Any], int]"


@dataclass(frozen=True, slots=True)
class Sample:
    """One input of the model, with its embedding: a resized picture, or a window of sound."""

    data: NDArray[Any]
    vector: Vector | None  # None for silence; the very same object again while a scene is still
    time: float
    level: float | None = None  # a sound's peak, from 0 to 1 (clipping)
    region: Region = WHOLE_FRAME  # the part of its frame that a picture shows
    maps: FeatureMaps = ()  # in which a picture's flaws are sought
    pixel_aspect: float = field(default=1.0, kw_only=True)  # of a picture, as it was stretched

    @property
    def sounding(self) -> bool:
        """Whether a sound stands out from the background, and has not ended yet."""
        return False


@dataclass(frozen=True, slots=True)
class Decision:
    """The steady answer after a sample."""

    label: str | None
    began: bool  # a new occurrence starts here, worth an event even if the label is the same
    faulty: str | None = None  # the class of a faulty part, which has no label
    confidence: float | None = None  # in a label that outlasts what was recognised


class Sampler(Protocol):
    """Turns one unbroken run of frames into embedded samples."""

    def feed(self, frame: Frame) -> Sequence[Sample]: ...

    def flush(self) -> Sequence[Sample]:
        """The samples still owed when the run ends."""
        return []


class Recorder(Protocol):
    """Picks the few samples worth keeping from one press, video or clip, in bounded memory."""

    def offer(self, sample: Sample) -> None: ...

    def chosen(self) -> Sequence[Sample]:
        """Samples that each have a vector; none if there was nothing to keep."""


class Smoother(Protocol):
    """Steadies the answers of one unbroken run."""

    def update(self, sample: Sample, prediction: Prediction | None) -> Decision:
        """`prediction` is None for silence, and while nothing has been taught."""


class Modality(Protocol):
    """Thread-safe; the samplers, recorders and smoothers that it makes serve one thread each."""

    media_type: str  # of what `encode` returns

    def frames(self, item: Item, region: Region) -> Iterator[Frame]:
        """Decode an item, in a stream. The region tells how much detail must be kept."""

    def sampler(self, region: Region, *, live: bool, pressed: bool = False) -> Sampler:
        """`pressed`: a button bounds the run, so its click may be heard at either end."""

    def recorder(self) -> Recorder: ...

    def smoother(self) -> Smoother: ...

    def verdict(self, answers: Iterable[tuple[Sample, Prediction]]) -> Prediction | None:
        """One answer for a whole video or clip, in bounded memory; None if there were none."""

    def augment(self, burst: Sequence[Sample], *, known: int, rotate: bool) -> Sequence[Vectors]:
        """Per sample, the vectors to store: its own first, then any augmented views.

        `known` counts the bursts that its class already has.
        """
        return [np.array([sample.vector]) for sample in burst]

    def encode(self, sample: Sample) -> bytes | None:
        """The small crop or clip that is kept beside an example."""

    def decode(self, media: bytes) -> Item:
        """A crop or clip from `encode`, as an item to teach another model."""
