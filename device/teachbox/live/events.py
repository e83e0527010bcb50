"""What a watcher tells its listeners. Terminal, page, pins and MQTT all get the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from teachbox.core.arrays import Picture
from teachbox.core.event_ids import new_id, time_of
from teachbox.core.prediction import Area, Prediction, is_faulty
from teachbox.core.sightings import SightingType, class_of
from teachbox.pipeline.base import Sample
from teachbox.store import Edit, Take
from teachbox.sync.state import SyncState


@dataclass(frozen=True, slots=True)
class Event:
    id: str = field(default_factory=new_id, kw_only=True, compare=False)

    @property
    def unix_time(self) -> float:
        return time_of(int(self.id, 16))


@dataclass(frozen=True, slots=True)
class Reading(Event):
    """The answer for one frame or window of sound."""

    label: str | None  # smoothed; None for unknown, silence and background classes
    prediction: Prediction | None  # unsmoothed; None for silence and an empty store
    sample: Sample
    path: str | None = None
    faulty: str | None = None  # smoothed: the class of a faulty part
    held: float | None = None  # the confidence in a label that outlasts its sound

    @property
    def best(self) -> str | None:
        if self.label is not None and self.held is not None:
            return self.label
        return self.prediction.best if self.prediction else None

    @property
    def confidence(self) -> float:
        """In the label, or in `best` while there is none."""
        if self.label is not None and self.held is not None:
            return self.held
        if self.prediction is None:
            return 0.0
        if self.label in (None, self.prediction.best):
            return self.prediction.confidence
        return self.prediction.scores.get(self.label or "", 0.0)

    @property
    def area(self) -> Area | None:
        """Where the label, or a flaw, is seen in this very frame."""
        seen = self.prediction and self.prediction.label == self.label
        return self.prediction.area if self.prediction and seen else None

    @property
    def flaw(self) -> float | None:
        return self.prediction.flaw if self.prediction else None


@dataclass(frozen=True, slots=True)
class Changed(Event):
    """The label is another than before, a faulty part has come or gone, or a sound is back."""

    label: str | None
    previous: str | None
    confidence: float
    time: float
    area: Area | None = None
    resumed: bool = False  # a lost source is back with the label that it had, which is no news
    faulty: str | None = None  # the class of a faulty part
    flaw: float | None = None


@dataclass(frozen=True, slots=True)
class Verdict(Event):
    """The one answer to a trigger."""

    label: str | None
    best: str | None
    confidence: float
    asked: float  # time.monotonic() at the trigger
    area: Area | None = None
    flaw: float | None = None

    @property
    def faulty(self) -> str | None:
        """The class of a faulty part."""
        return self.best if is_faulty(self.flaw) else None


@dataclass(frozen=True, slots=True)
class Sighting(Event):
    """What history keeps, with all that was seen. It has the id of the event that it follows.

    It holds a whole frame, so a listener should not keep many.
    """

    event_type: SightingType
    answer: Mapping[str, Any]  # its `answer_fields`, and `path` if it came from a file or a topic
    reading: Reading | None  # with the sample to teach; None for silence and a lost source
    picture: Picture | None

    @property
    def about(self) -> str | None:
        return class_of(self.event_type, self.answer["label"], self.answer["best"])

    def jpeg(self) -> bytes | None:
        """The whole frame, or a sound's spectrogram."""
        from teachbox.media.previews import picture_of

        if self.picture is not None:
            return picture_of(self.picture)
        return picture_of(self.reading.sample.data) if self.reading else None


@dataclass(frozen=True, slots=True)
class TakeBegan(Event):
    label: str


@dataclass(frozen=True, slots=True)
class TakeEnded(Event):
    """Follows every `TakeBegan`: the take is on disk, or it is None (cancelled, or a `Fault`)."""

    label: str
    take: Take | None


@dataclass(frozen=True, slots=True)
class Undid(Event):
    edit: Edit


@dataclass(frozen=True, slots=True)
class Redid(Event):
    edit: Edit


@dataclass(frozen=True, slots=True)
class Purged(Event):
    """Here or on a synced device. Whoever keeps pictures or names in memory must let them go."""


@dataclass(frozen=True, slots=True)
class ClassesChanged(Event):
    """By this process or any other: teaching, an edit, a sync, a new binding or region."""

    classes: dict[str, int]


@dataclass(frozen=True, slots=True)
class SourceLost(Event):
    reason: str


@dataclass(frozen=True, slots=True)
class SourceFound(Event):
    """Frames are arriving, for the first time or again."""


@dataclass(frozen=True, slots=True)
class Fault(Event):
    """Something failed, such as saving a take or reading a file, and the watcher goes on."""

    message: str


@dataclass(frozen=True, slots=True)
class SyncChanged(Event):
    state: SyncState
