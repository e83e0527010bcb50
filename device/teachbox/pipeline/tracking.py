"""Following samples through time: classifying each, and smoothing the answers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from teachbox.core.arrays import Vector
from teachbox.core.prediction import Area, Prediction
from teachbox.errors import EmptyStoreError
from teachbox.index.index import Index
from teachbox.pipeline.base import Decision, Modality, Sample

Inspect: TypeAlias = Callable[[Sample, Prediction], Prediction]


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
    area: Area | None = None
    flaw: float | None = None


class Tracker:
    """For one unbroken run of samples, on one thread."""

    def __init__(
        self,
        modality: Modality,
        index: Index,
        inspect: Inspect = lambda _, p: p,
        *,
        live: bool = False,
    ) -> None:
        self._modality = modality
        self._index = index
        self._inspect = inspect
        self._live = live
        self._prediction: Prediction | None = None
        self.reset()

    def reset(self) -> None:
        """Drop all earlier answers, so that the very next one counts."""
        self._vector: Vector | None = None
        self._smoother = self._modality.smoother()

    def is_new(self, sample: Sample) -> bool:
        """Whether it needs classifying: a still scene and a steady sound repeat their vector."""
        return sample.vector is not None and sample.vector is not self._vector

    def step(self, sample: Sample) -> Step:
        prediction = None if sample.vector is None else self._predict(sample, sample.vector)
        return Step(sample, prediction, self._smoother.update(sample, prediction))

    def _predict(self, sample: Sample, vector: Vector) -> Prediction | None:
        if vector is not self._vector:
            try:
                self._prediction = self._inspect(
                    sample, self._index.classify(vector, sample.region, live=self._live)
                )
            except EmptyStoreError:
                self._prediction = None
            self._vector = vector
        return self._prediction


def spans(steps: Iterable[Step]) -> Iterator[Span]:
    """Join steps into spans, each described by its most confident agreeing answer."""
    start = end = 0.0
    label: str | None = None
    faulty: str | None = None
    clearest: Prediction | None = None
    started = False

    def span() -> Span:
        seen = clearest or Prediction(None, None, 0.0, {})
        return Span(start, end, label, seen.best, seen.confidence, seen.area, seen.flaw)

    for sample, prediction, decision in steps:
        end = sample.time
        if started and (decision.began or (decision.label, decision.faulty) != (label, faulty)):
            yield span()
            start, clearest = end, None
        started, label, faulty = True, decision.label, decision.faulty
        agrees = prediction and (prediction.label, prediction.faulty) == (label, bool(faulty))
        if prediction and agrees and (not clearest or prediction.confidence > clearest.confidence):
            clearest = prediction
    if started:
        yield span()
