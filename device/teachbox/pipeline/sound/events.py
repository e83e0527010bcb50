"""From the answers for single windows to events, and to one verdict for a clip."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from teachbox.core.arrays import Vector, unit_length
from teachbox.core.grid import Grid
from teachbox.core.prediction import Prediction
from teachbox.pipeline.base import Decision, Sample
from teachbox.pipeline.sound.sample import SoundSample
from teachbox.pipeline.sound.sampler import ASKED_AGAIN
from teachbox.pipeline.sound.windows import NEGLIGIBLE, Kind, Tick, Window

# An event must be surer than a clip's label, since all day's sounds get a chance to cause one.
_FAMILIAR = 0.2
EVENT_FAMILIARITY = 0.5  # where one answer is enough; a course's combiner is scaled to this
_CONFIDENT = 0.5
_DISPLACING = 0.8  # the confidence that it takes while another class in the course has the label
_ALIKE = 0.75  # the cosine of two windows of one sound
_MEMORY = 0.75  # what is left of a long sound's evidence after each window
_ENOUGH = 1.3  # evidence: two windows that agree
_LEAD = 1.5  # by which another class must pass the present one within a sound
_VOTE_SHARE = 0.3  # of its windows, for a sound that has ended
_SURGE = 10.0  # times the power: the same kind of sound, but another one
_TRUST = 2.0  # how steeply an answer's weight in a clip rises with its familiarity
_JUST_SHORT = -0.25
_KNOWN_SHARE = 0.15  # of a clip, which must sound like its best class


class _Known(NamedTuple):
    label: str | None
    power: float
    confidence: float = 0.0  # at its event


_NOTHING = _Known(None, 0.0)


class SoundSmoother:
    """One event for a knock, a word, a burst of beeps, or a machine that starts.

    A label lasts until it has not been heard for `pause` seconds. Then the label of the steady
    background comes back, if it has one, and that is no event.
    """

    def __init__(self, pause: float, grids: Sequence[Grid]) -> None:
        """`grids` are those of the vectors' course, if they have one."""
        self._pause, self._course = pause, sum(grid.size for grid in grids)
        self._like: Vector | None = None  # the window at which the sound was last recognised
        self._sound = _NOTHING
        self._background = _NOTHING
        self._ended = 0.0  # when the sound last was
        self._voted: dict[str | None, float] = {}  # each class's confidence at its last vote
        self._long: _LongSound | None = None
        self._background_vote: str | None = None

    def update(self, sample: Sample, prediction: Prediction | None) -> Decision:
        sample = cast(SoundSample, sample)
        tick, window, found = sample.tick, sample.window, None
        if window and prediction:
            # A background must be known twice running, which is as strict as a course needs.
            limit = EVENT_FAMILIARITY * window.stands_out if self._course else _FAMILIAR
            contested = self._course and self._sound.label not in (None, prediction.label)
            needed = _DISPLACING if contested else _CONFIDENT
            sure = prediction.familiarity >= limit and prediction.confidence >= needed
            vote = prediction.label if sure else None
            self._voted[vote] = prediction.confidence
            if self._course and vote and tick.end - self._ended > self._pause:
                self._sound = _NOTHING  # it has come again
            if window.stands_out:
                if tick.window and self._goes_on(sample, prediction):
                    self._sound, self._ended = self._sound._replace(power=window.power), tick.end
                found = self._weigh_sound(window, prediction, vote)
            else:
                found = self._weigh_background(window, prediction, vote)
        elif prediction is None and not tick.sounding:
            self._background, self._background_vote = _NOTHING, None
        if self._long and not tick.sounding:
            found, self._long = found or self._long.final_label(), None

        began = found is not None and found != self._sound.label
        if began:
            power = window.power if window else 0.0
            self._sound, self._ended = _Known(found, power, self._voted[found]), tick.end
            self._like = self._pooled(sample)
        elif tick.end - self._ended > self._pause and not self._may_go_on(tick):
            self._sound = _NOTHING
        label, _, confidence = self._sound if self._sound.label else self._background
        return Decision(label, began, confidence=confidence if label else None)

    def _goes_on(self, sample: Sample, prediction: Prediction) -> bool:
        """An alarm is recognised only as each round ends. In between, its beeps keep the label."""
        if self._sound.label is None or prediction.label is not None:
            return self._sound.label is not None and prediction.label == self._sound.label
        pooled = self._pooled(sample)
        return pooled is not None and self._like is not None and bool(pooled @ self._like > _ALIKE)

    def _may_go_on(self, tick: Tick) -> bool:
        """A sound has begun within the pause, and no window has told yet whether it is the same."""
        return bool(self._course and tick.sounding and not tick.window)

    def _pooled(self, sample: Sample) -> Vector | None:
        vector, course = sample.vector, self._course
        return unit_length(vector[:-course]) if course and vector is not None else None

    def _weigh_sound(self, window: Window, prediction: Prediction, vote: str | None) -> str | None:
        """The class that is now known to be sounding."""
        if vote == self._background.label and window.power < _SURGE * self._background.power:
            vote = None
        if window.kind is Kind.WHOLE or self._course:  # a course has gathered the evidence
            return vote
        self._long = self._long or _LongSound()
        return self._long.weigh(window, prediction, vote, self._sound.label)

    def _weigh_background(
        self, window: Window, prediction: Prediction, vote: str | None
    ) -> str | None:
        """The class of a background that is new, and not a known sound that goes on."""
        for known in self._sound, self._background:
            if (
                known.label
                and known.label == prediction.label
                and known.power < _SURGE * window.power
            ):
                self._background = known._replace(power=window.power)
                self._background_vote = known.label
                return None
        if window.kind is Kind.FAINT:
            vote = None
        agreed, self._background_vote = vote == self._background_vote, vote
        if not agreed:
            return None
        self._background = _Known(vote, window.power, prediction.confidence)
        return vote


class _LongSound:
    """Gathers evidence over the windows of a sound that does not fit in one."""

    def __init__(self) -> None:
        self._evidence: dict[str | None, float] = {}
        self._votes: Counter[str | None] = Counter()
        self._loudest = 0.0
        self._named = False

    def weigh(
        self, window: Window, prediction: Prediction, vote: str | None, present: str | None
    ) -> str | None:
        """The class that the sound is now known to be."""
        if window.power < self._loudest * NEGLIGIBLE:
            return None
        if window.power * NEGLIGIBLE > self._loudest:  # all so far was only its run-up
            self._evidence, self._votes = {}, Counter()
        self._loudest = max(window.power, self._loudest * _MEMORY)
        self._votes[vote] += 1
        self._evidence = {label: _MEMORY * weight for label, weight in self._evidence.items()}
        if label := prediction.label:
            self._evidence[label] = self._evidence.get(label, 0.0) + prediction.confidence
        needed = max(_ENOUGH, self._evidence.get(present, 0.0) + _LEAD)
        known = vote is not None and (vote == present or self._evidence[vote] >= needed)
        self._named |= known
        return vote if known else None

    def final_label(self) -> str | None:
        """When it ends without a name, less evidence will do, as no more is coming."""
        if self._named:
            return None
        needed = _VOTE_SHARE * self._votes.total()
        return next((vote for vote, n in self._votes.most_common() if vote and n >= needed), None)


def clip_verdict(
    answers: Iterable[tuple[Sample, Prediction]], *, has_course: bool
) -> Prediction | None:
    """The mean of the windows' scores. The background counts only if nothing stands out from it."""
    sounds, background = (_CourseVotes(), _CourseVotes()) if has_course else (_Votes(), _Votes())
    for sample, prediction in answers:
        heard = cast(SoundSample, sample)
        if window := heard.window:
            votes = sounds if window.stands_out else background
            votes.add(prediction, window.power**0.25 + 1e-12, again=heard.tick.window is None)
    return sounds.verdict() or background.verdict()


class _Votes:
    def __init__(self) -> None:
        self._scores: defaultdict[str, float] = defaultdict(float)
        self._known: defaultdict[str | None, float] = defaultdict(float)
        self._clearest: dict[str, tuple[float, Prediction]] = {}

    def add(self, prediction: Prediction, weight: float, *, again: bool) -> None:
        """`again`: its window has been answered before."""
        for label, score in prediction.scores.items():
            self._scores[label] += weight * score
        self._known[prediction.label] += weight
        clarity = weight * prediction.confidence
        if prediction.best and clarity > self._clearest.get(prediction.best, (0.0,))[0]:
            self._clearest[prediction.best] = clarity, prediction

    def verdict(self) -> Prediction | None:
        if not self._clearest:
            return None
        total = sum(self._scores.values())
        scores = {label: score / total for label, score in self._scores.items()}
        best = max(self._clearest, key=scores.__getitem__)
        label = best if self._known[best] >= _KNOWN_SHARE * total else None
        return replace(self._clearest[best][1], label=label, confidence=scores[best], scores=scores)


class _CourseVotes(_Votes):
    """One answer may speak for seconds of the clip, so familiar ones count most, and one will do.

    So will two windows that each fall just short.
    """

    def __init__(self) -> None:
        super().__init__()
        self._most: dict[str | None, float] = {}  # familiarity
        self._near: Counter[str | None] = Counter()

    def add(self, prediction: Prediction, weight: float, *, again: bool) -> None:
        best, familiarity = prediction.best, prediction.familiarity
        self._most[best] = max(familiarity, self._most.get(best, familiarity))
        self._near[best] += familiarity >= _JUST_SHORT and not again
        trust = 1 + math.tanh(_TRUST * max(familiarity, -2))
        super().add(prediction, weight * trust / (ASKED_AGAIN if again else 1), again=again)

    def verdict(self) -> Prediction | None:
        if (verdict := super().verdict()) is None:
            return None
        best = verdict.best
        familiarity = max(self._most[best], 0.0) if self._near[best] > 1 else self._most[best]
        return replace(verdict, label=best if familiarity >= 0 else None, familiarity=familiarity)
