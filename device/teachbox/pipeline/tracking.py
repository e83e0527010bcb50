"""Following frames through time: sample, classify, steady."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from teachbox.core.arrays import Vector
from teachbox.core.prediction import Prediction
from teachbox.core.region import Region
from teachbox.errors import EmptyStoreError
from teachbox.index.index import Index
from teachbox.pipeline.base import Decision, Modality, Sample
from teachbox.sources.base import Frame


class Step(NamedTuple):
    sample: Sample
    prediction: Prediction | None  # None for silence, and while nothing has been taught
    decision: Decision


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a video or clip with one steady label, which is None for unknown."""

    start: float
    end: float
    label: str | None
    best: str | None
    confidence: float


class Tracker:
    """For one unbroken run of frames, on one thread."""

    def __init__(
        self,
        modality: Modality,
        index: Index,
        region: Region,
        *,
        live: bool,
        before_classifying: Callable[[], None] = lambda: None,
    ) -> None:
        self.region = region
        self._modality = modality
        self._index = index
        self._sampler = modality.sampler(region, live=live)
        self._smoother = modality.smoother()
        self._before_classifying = before_classifying
        self._vector: Vector | None = None
        self._prediction: Prediction | None = None

    def feed(self, frame: Frame) -> list[Step]:
        return self._steps(self._sampler.feed(frame))

    def flush(self) -> list[Step]:
        return self._steps(self._sampler.flush())

    def start_afresh(self) -> None:
        """Drop all earlier answers, so that the very next one counts."""
        self._vector = None
        self._smoother = self._modality.smoother()

    def _steps(self, samples: Sequence[Sample]) -> list[Step]:
        answers = [(sample, self._predict(sample.vector)) for sample in samples]
        return [Step(*answer, self._smoother.update(*answer)) for answer in answers]

    def _predict(self, vector: Vector | None) -> Prediction | None:
        if vector is None:
            return None
        if vector is not self._vector:  # a still scene and a steady sound repeat theirs
            self._before_classifying()
            try:
                self._prediction = self._index.classify(vector)
            except EmptyStoreError:
                self._prediction = None
            self._vector = vector
        return self._prediction


def follow(tracker: Tracker, frames: Iterable[Frame]) -> Iterator[Step]:
    for frame in frames:
        yield from tracker.feed(frame)
    yield from tracker.flush()


def spans(steps: Iterable[Step]) -> Iterator[Span]:
    """Join steps into spans, each described by its most confident agreeing answer."""
    start = end = 0.0
    label: str | None = None
    clearest: Prediction | None = None
    started = False

    def span() -> Span:
        best, confidence = (clearest.best, clearest.confidence) if clearest else (None, 0.0)
        return Span(start, end, label, best, confidence)

    for sample, prediction, decision in steps:
        end = sample.time
        if started and (decision.began or decision.label != label):
            yield span()
            start, clearest = end, None
        started, label = True, decision.label
        agrees = prediction is not None and prediction.label == label
        if prediction and agrees and (not clearest or prediction.confidence > clearest.confidence):
            clearest = prediction
    if started:
        yield span()
