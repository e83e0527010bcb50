"""Keeping a fixed scene's label while someone passes in front of it."""

from teachbox.core.prediction import Prediction
from teachbox.pipeline.base import Decision, Sample
from teachbox.pipeline.framewise import Faulty, Outcome, SteadyLabel, decision_for, outcome_of
from teachbox.pipeline.motion import Blocks, block_sums, unchanged_share

_SETTLING_SECONDS = 0.25  # without movement, after which whatever is there has come to stay
_LONGEST_SECONDS = 5.0
_LEAST_UNCHANGED = 0.2  # of the picture; with less, the camera has moved or the light has changed
_CLEAR = 0.25  # the familiarity at which another label counts even so


class PassingFilter:
    """Doubtful answers don't count while something moves across a scene that was recognised."""

    def __init__(self) -> None:
        self._steady = SteadyLabel()
        self._label: Outcome = None
        self._picture: object = None
        # Each with its time: the last picture that showed the label, and the last that had changed.
        self._recognised: tuple[Blocks, float] | None = None
        self._changed: tuple[Blocks, float] | None = None
        self._moved: float | None = None  # when, unless this is still the first picture

    def update(self, sample: Sample, prediction: Prediction | None) -> Decision:
        if self._changed is None or sample.data is not self._picture:  # a still scene repeats it
            self._picture, blocks = sample.data, block_sums(sample.data)
            if self._changed is None or unchanged_share(blocks, self._changed[0]) < 1:
                self._moved = self._changed and sample.time
                self._changed = blocks, sample.time
        seen = outcome_of(prediction)
        passing = prediction and prediction.familiarity < _CLEAR and self._is_passing(sample.time)
        if prediction and isinstance(seen, Faulty):
            self._steady.drop(seen.label)  # the good label must not linger on a faulty part
            passing = passing and self._label != seen.label
            if prediction.familiarity < 0 and self._is_moving(sample.time):
                seen = None  # such as a hand, or a part that is half in view
        self._label = self._steady.observe(self._label if passing else seen, sample.time)
        if self._label is None:
            self._recognised = None
        elif seen == self._label:
            self._recognised = self._changed[0], sample.time
        return decision_for(self._label)

    def _is_moving(self, now: float) -> bool:
        return self._moved is not None and now - self._moved < _SETTLING_SECONDS

    def _is_passing(self, now: float) -> bool:
        if not (self._recognised and self._changed):
            return False
        (before, recognised), (blocks, changed) = self._recognised, self._changed
        return (
            now - changed < _SETTLING_SECONDS
            and now - recognised < _LONGEST_SECONDS
            and unchanged_share(blocks, before) >= _LEAST_UNCHANGED
        )
