"""Telling the states of one scene apart, as a fixed camera sees them.

A small change moves a whole embedding less than other light does. So when two classes show the
same scene, they are compared at just the places where they steadily differ. Squared distances here
are in units of what other light usually does to one place.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.tuning import Cells
from teachbox.rules.base import Encoded, Floats
from teachbox.rules.learned.whitening import squared_lengths
from teachbox.scan.layout import ScanResult

_SAME_SCENE = 6.0  # a place that is closer than this matches
_STRANGE_LIGHT = 7.0  # moves half of the places further than this
_WORST_LIGHT = 5.0  # what other light does to the place that it moves most
_LEAST_STEADY = 0.2  # the squared difference at some place, over the variance there
_MISFIT = 2.0  # a place that fits even the nearer state badly is so much less to be trusted
_SHARPNESS = 5.0  # log odds for each _WORST_LIGHT by which a query is nearer to one state
_WHOLE_SAY = 0.6  # how much the scan's own log odds still count
_SURE = 1.25  # the log odds by which a state must lead
_MOST_STATES = 8
_UNIT_STEPS = 6.4  # byte steps in a distance of 1


class _State(NamedTuple):
    """A class, beside a query."""

    log_odds: float
    mean: Floats  # [place, depth]
    variance: Floats  # [place]
    examples: Floats  # [example, place, depth]: the nearest few
    gaps: Floats  # [example, place]: from the query


class Scenes:
    def __init__(self, cells: Cells, start: int, dimension: int) -> None:
        """The cells are the coordinates from `start` on, in vectors and in sketches."""
        self._start, self._size, self._depth = start, dimension - start, cells.depth
        self._scale = cells.noise**-0.5

    def sketch(self, vectors: Vector | Vectors) -> Vectors:
        steps: Vectors = vectors[..., self._start :] * (self._scale * _UNIT_STEPS)
        return steps

    def outline(self, vectors: Vectors, shares: Vector) -> Vector:
        """A class's mean at each place, then its variance there."""
        cells = vectors[:, self._start :] * self._scale
        mean = shares @ cells
        return np.concatenate([mean, shares @ squared_lengths(self._places(cells - mean))])

    def revise(
        self, query: Encoded, found: ScanResult, outlines: Vectors, log_odds: Floats
    ) -> tuple[Floats, float] | None:
        """If the leading classes are states of one scene: new log odds, and a familiarity."""

        def outline(class_id: int) -> tuple[Floats, Floats]:
            return self._places(outlines[class_id, : self._size]), outlines[class_id, self._size :]

        def state(class_id: int) -> _State:
            examples = self._places(found.aux_codes(class_id)[:, self._start :] / _UNIT_STEPS)
            seen = self._places(query.aux_codes[self._start :] / _UNIT_STEPS)
            return _State(
                log_odds[class_id], *outline(class_id), examples, squared_lengths(examples - seen)
            )

        leaders = _leaders(log_odds)
        best = next(leaders)
        states: dict[int, _State] = {}
        for rival in leaders:
            share = _share_to_match(*outline(best), *outline(rival))
            if share is None:  # stores of ordinary photos mostly end here, which costs little
                break
            if not states:
                states[best] = state(best)
            if not _same_scene(states[best], other := state(rival), share):
                break
            states[rival] = other
        if len(states) < 2:
            return None

        for rival in states:
            if rival != best and _lead(states[rival], states[best]) > 0:
                best = rival
        winner = states.pop(best)
        leads = np.array([_lead(winner, other) for other in states.values()]).clip(0)
        revised = log_odds.copy()
        revised[best], revised[list(states)] = 0, -leads
        in_known_light = 1 - _least_quantile(winner.gaps, 0.5) / _STRANGE_LIGHT
        return revised, min(in_known_light, float(leads.min()) / _SURE - 1)

    def _places(self, cells: Floats) -> Floats:
        return cells.reshape(*cells.shape[:-1], -1, self._depth)


def _leaders(log_odds: Floats) -> Iterator[int]:
    rest = log_odds.copy()
    for _ in range(min(_MOST_STATES, len(rest))):
        leader = int(rest.argmax())
        rest[leader] = -np.inf
        yield leader


def _steadiness(mean: Floats, variance: Floats, other: Floats, other_variance: Floats) -> Floats:
    return squared_lengths(mean - other) / (variance + other_variance + _WORST_LIGHT)


def _share_to_match(
    mean: Floats, variance: Floats, other: Floats, other_variance: Floats
) -> float | None:
    """How much of two classes' pictures must match, for them to be states of one scene.

    Things that lie anywhere on one plain table match in most places too, but differ steadily in
    none. So the less steady the difference, as between day and night, the more must match.
    """
    steadiness = _steadiness(mean, variance, other, other_variance).max()
    if steadiness > 1 or (variance + other_variance).max() < _WORST_LIGHT:
        return 0.5
    return 0.85 if steadiness > _LEAST_STEADY else None


def _same_scene(one: _State, other: _State, share: float) -> bool:
    nearest = one.examples[one.gaps.sum(axis=1).argmin()]
    return _least_quantile(squared_lengths(other.examples - nearest), share) < _SAME_SCENE


def _lead(one: _State, other: _State) -> float:
    """The log odds of one state against another. Places that fit neither say little."""
    weights = np.square(_steadiness(one.mean, one.variance, other.mean, other.variance)) + 1e-9
    weights /= weights.sum()
    near, far = (one.gaps @ weights).min(), (other.gaps @ weights).min()
    apart = squared_lengths(one.mean - other.mean) @ weights
    local = min(max(far - near, -apart), apart) / (_WORST_LIGHT + _MISFIT * min(near, far))
    return float(_SHARPNESS * local + _WHOLE_SAY * (one.log_odds - other.log_odds))


def _least_quantile(rows: Floats, share: float) -> float:
    return float(np.sort(rows, axis=1)[:, int(share * rows.shape[1])].min())
