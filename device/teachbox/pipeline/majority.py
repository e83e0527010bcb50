"""One answer for many frames."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from teachbox.core.prediction import Prediction

_MIN_SHARE = 1 / 3  # of all frames, since a video may show its subject only part of the time


def majority(predictions: Iterable[Prediction]) -> Prediction | None:
    """The clearest prediction of the commonest label, its confidence lowered by any dissent."""
    frames: Counter[str | None] = Counter()
    confidence: dict[str | None, float] = {}
    clearest: dict[str | None, Prediction] = {}
    for prediction in predictions:
        label = prediction.label
        frames[label] += 1
        confidence[label] = confidence.get(label, 0.0) + prediction.confidence
        if label not in clearest or prediction.confidence > clearest[label].confidence:
            clearest[label] = prediction
    total = frames.total()
    if total <= 1:
        return next(iter(clearest.values()), None)
    unknown = frames.pop(None, 0)
    winner = max(frames, key=lambda label: (frames[label], confidence[label]), default=None)
    if unknown and frames[winner] < min(unknown, total * _MIN_SHARE):
        return replace(clearest[None], confidence=confidence[None] / unknown)
    return replace(clearest[winner], confidence=confidence[winner] / (total - unknown))
