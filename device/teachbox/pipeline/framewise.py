"""What pictures and bare vectors have in common: each frame is a whole sample."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from teachbox.core.arrays import Vectors, unit_length
from teachbox.core.prediction import Prediction
from teachbox.pipeline.base import Decision, Modality, Recorder, Sample, Smoother
from teachbox.pipeline.motion import look_alike

T = TypeVar("T")

MAX_FRAMES = 12  # in a burst
_MIN_SHARE = 1 / 3  # of all frames, since a video may show its subject only part of the time
_FAULTY_SHARE = 1 / 4  # which outvotes all others, since a flaw may show from one side only
_TIME_CONSTANT = 0.15  # seconds, of the smoothing
_MAX_STEP = 0.6  # below _ENTER, so that one odd frame changes nothing at any frame rate
_ENTER, _LEAVE = 0.7, 0.25


class Faulty(NamedTuple):
    label: str


Outcome: TypeAlias = str | Faulty | None  # of a frame: its label, a faulty part, or unknown


class FramewiseModality(Modality):
    def recorder(self) -> Recorder:
        return _VariedFrames()

    def smoother(self) -> Smoother:
        return SteadyLabel()

    def verdict(self, answers: Iterable[tuple[Sample, Prediction]]) -> Prediction | None:
        return majority(prediction for _, prediction in answers)


class _VariedFrames:
    def __init__(self) -> None:
        self._kept: list[Sample] = []

    def offer(self, sample: Sample) -> None:
        # By pixels first, since a sensor's noise alone moves a vector as far as a small shift does.
        if any(look_alike(sample.data, kept.data) for kept in self._kept):
            return
        self._kept.append(sample)
        if len(self._kept) > MAX_FRAMES:
            del self._kept[spare_frame(np.array([kept.vector for kept in self._kept]))]

    def chosen(self) -> Sequence[Sample]:
        return self._kept


def spare_frame(vectors: Vectors) -> int:
    """The frame that a take is best off without: the later of its two most alike."""
    directions = unit_length(vectors)
    similarity = directions @ directions.T
    similarity[np.triu_indices(len(vectors))] = -np.inf
    return int(similarity.argmax()) // len(vectors)


class SteadyLabel:
    """Follows each label's share of the recent frames, with hysteresis. None is unknown."""

    def __init__(self) -> None:
        self._shares: dict[Outcome, float] = {}
        self._label: Outcome = None
        self._time = 0.0

    def update(self, sample: Sample, prediction: Prediction | None) -> Decision:
        return decision_for(self.observe(outcome_of(prediction), sample.time))

    def observe(self, seen: Outcome, time: float) -> Outcome:
        elapsed, self._time = max(time - self._time, 0.0), time
        step = min(1 - math.exp(-elapsed / _TIME_CONSTANT), _MAX_STEP) if self._shares else 1.0
        self._shares = {
            label: share * (1 - step) for label, share in self._shares.items() if share > 1e-3
        }
        self._shares[seen] = self._shares.get(seen, 0.0) + step
        if self._shares[seen] >= _ENTER:
            self._label = seen
        elif self._shares.get(self._label, 0.0) < _LEAVE:
            self._label = None
        return self._label

    def drop(self, label: str) -> None:
        if label in self._shares:
            self._shares[label] = 0.0


def outcome_of(prediction: Prediction | None) -> Outcome:
    if prediction and prediction.faulty:
        return Faulty(str(prediction.best))
    return prediction.label if prediction else None


def decision_for(outcome: Outcome) -> Decision:
    if isinstance(outcome, Faulty):
        return Decision(None, began=False, faulty=outcome.label)
    return Decision(outcome, began=False)


class Clearest(dict[Outcome, T], Generic[T]):
    """For each outcome, what came with its most confident prediction."""

    def __init__(self) -> None:
        self._confidence: dict[Outcome, float] = {}

    def offer(self, prediction: Prediction | None, value: T) -> None:
        outcome, confidence = outcome_of(prediction), prediction.confidence if prediction else 0.0
        if outcome not in self or confidence > self._confidence[outcome]:
            self[outcome], self._confidence[outcome] = value, confidence


def majority(predictions: Iterable[Prediction]) -> Prediction | None:
    """The clearest prediction of the commonest outcome, its confidence lowered by any dissent."""
    frames: Counter[Outcome] = Counter()
    confidence: dict[Outcome, float] = {}
    clearest = Clearest[Prediction]()
    for prediction in predictions:
        label = outcome_of(prediction)
        frames[label] += 1
        confidence[label] = confidence.get(label, 0.0) + prediction.confidence
        clearest.offer(prediction, prediction)
    total = frames.total()
    if total <= 1:
        return next(iter(clearest.values()), None)
    unknown = frames.pop(None, 0)
    winner = max(frames, key=lambda label: (frames[label], confidence[label]), default=None)
    faulty = [each for each, _ in frames.most_common() if isinstance(each, Faulty)]
    if faulty and frames[faulty[0]] >= _FAULTY_SHARE * total:
        winner = faulty[0]
    elif unknown and frames[winner] < min(unknown, total * _MIN_SHARE):
        return replace(clearest[None], confidence=confidence[None] / unknown)
    return replace(clearest[winner], confidence=confidence[winner] / (total - unknown))
