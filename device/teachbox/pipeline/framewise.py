"""What pictures and bare vectors have in common: each frame is a whole sample."""

from collections.abc import Iterable, Sequence

import numpy as np

from teachbox.core.prediction import Prediction
from teachbox.pipeline.base import Decision, Recorder, Sample, Smoother
from teachbox.pipeline.majority import majority
from teachbox.pipeline.motion import look_alike
from teachbox.pipeline.smoothing import SteadyLabel
from teachbox.pipeline.variety import MAX_FRAMES, spare_frame


class FramewiseModality:
    def recorder(self) -> Recorder:
        return _VariedFrames()

    def smoother(self) -> Smoother:
        return _Steady()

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


class _Steady:
    def __init__(self) -> None:
        self._label = SteadyLabel()

    def update(self, sample: Sample, prediction: Prediction | None) -> Decision:
        seen = prediction.label if prediction else None
        return Decision(self._label.update(seen, sample.time), began=False)
