"""What a sound's moments say of a class: how well its phrases align with the last few seconds.

Takes of one phrase are aligned and averaged, which leaves what they share (Petitjean et al., 2011).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Vector, Vectors, unit_length
from teachbox.core.course import MOMENTS_SECONDS
from teachbox.core.grid import Grid
from teachbox.rules.learned.prototypes import MOST_PROTOTYPES, Prototype, PrototypeLayout
from teachbox.scan.alignment import align
from teachbox.util.jit import compiled

_LATELY = 0.95  # seconds, within which a match ends
_SAME_PHRASE = 0.5  # mean cosine, above which a take joins a prototype
_BESIDE = 0.25  # seconds before and after a match, whose loudness is evidence


class MomentEvidence(NamedTuple):
    """Of the class's best prototype. Loudness is a fourth root, against that of the match."""

    mean: float  # cosine along the path
    worst_third: float
    opening: float  # the first quarter
    closing: float
    loud_mean: float  # with the query's loudness as weight
    ordinary: float  # the mean cosine of those moments to the nearest of everyday talk
    pace: float  # |log| of the ratio of the lengths
    since: float  # seconds from the end of the match, as far as that shows what follows
    before: float  # loudness
    after: float
    loudness: float  # of the match, against the loudest moment
    # Of the prototype:
    length: float  # log seconds
    sameness: float  # of its moments: 1 for a steady tone, far less for a word
    rarity: float  # 1 / its takes
    share: float  # of the class's takes
    usual: float  # the mean cosine with which its takes joined it, or 0


FIELDS = MomentEvidence._fields
_FIGURES = 5


@dataclass
class _Phrase:
    total: Vectors  # [depth, moment]
    bursts: set[int]
    joined: list[float] = field(default_factory=list)


class Moments:
    """For one model's grid. Its taps are [depth, moment], with the loudness as their last plane."""

    def __init__(self, grid: Grid) -> None:
        self._a_second = grid.columns / MOMENTS_SECONDS
        self._ends = round(_LATELY * self._a_second)
        self.layout = PrototypeLayout(_FIGURES, grid.depth - 1, 2 * grid.columns)

    def describe(self, taps: Iterable[tuple[int, Vectors]]) -> Vector:
        """A class's prototypes, from the taps of its examples, each with its burst."""
        takes = [(burst, tap[:-1], _taught(tap[:-1])) for burst, tap in taps]
        takes = [take for take in takes if take[2].size]
        usual = np.median([taught.shape[1] for *_, taught in takes] or 0)
        phrases: list[_Phrase] = []
        for burst, whole, taught in sorted(takes, key=lambda take: abs(take[2].shape[1] - usual)):
            paths = [align(whole, _unit(phrase.total), self._ends, 0.0) for phrase in phrases]
            best = max(range(len(paths)), key=lambda number: paths[number][0], default=None)
            if best is not None and paths[best][0] > _SAME_PHRASE:
                phrase, (mean, places, _) = phrases[best], paths[best]
                phrase.total += whole[:, places]
                phrase.joined += [mean] * (burst not in phrase.bursts)
                phrase.bursts.add(burst)
            elif len(phrases) < MOST_PROTOTYPES:
                phrases.append(_Phrase(taught, {burst}))
        phrases.sort(key=lambda phrase: -len(phrase.bursts))
        bursts = len({burst for burst, *_ in takes})
        return self.layout.pack(self._prototype(phrase, bursts) for phrase in phrases)

    def evidence(self, tap: Vectors, ordinary: Vector, row: Vector) -> Vector:
        """`ordinary` is each moment's cosine to everyday talk, and `row` is from `describe`."""
        best = np.zeros(len(FIELDS), np.float32)
        for figures, planes in self.layout.unpack(row):
            _, places, cosines = align(tap[:-1], planes, self._ends, 0.0)
            found = _along(places, cosines, tap[-1], ordinary, self._a_second)
            if found[0] > best[0]:
                best[:-_FIGURES], best[-_FIGURES:] = found, figures
        return best

    def _prototype(self, phrase: _Phrase, bursts: int) -> Prototype:
        planes, takes = _unit(phrase.total), len(phrase.bursts)
        length, sameness = planes.shape[1] / self._a_second, np.linalg.norm(planes.mean(axis=1))
        figures = math.log(length), sameness, 1 / takes, takes / bursts, np.mean(phrase.joined or 0)
        return Prototype(np.array(figures, np.float32), planes)


def _taught(planes: Vectors) -> Vectors:
    filled = np.flatnonzero(np.einsum("dt,dt->t", planes, planes) > 0.5)
    return planes[:, filled[0] : filled[-1] + 1].copy() if len(filled) else planes[:, :0]


def _unit(planes: Vectors) -> Vectors:
    return np.ascontiguousarray(unit_length(planes.T).T)


@compiled
def _along(
    places: np.ndarray, cosines: Vector, loudness: Vector, ordinary: Vector, a_second: float
) -> tuple[float, ...]:
    count, start, stop = len(places), places[0], places[-1] + 1
    third, quarter, beside = max(count // 3, 1), max(count // 4, 1), round(_BESIDE * a_second)
    worst, weighted, weights, usual, peak = 1.0, 0.0, 1e-3, 0.0, 1e-2
    for i in range(count):
        worst = min(worst, float(cosines[min(i, count - third) :][:third].mean()))
        weighted += cosines[i] * loudness[places[i]] ** 2
        weights += loudness[places[i]] ** 2
        usual += ordinary[places[i]]
        peak = max(peak, loudness[places[i]])
    return (
        np.float64(cosines.mean()),
        worst,
        np.float64(cosines[:quarter].mean()),
        np.float64(cosines[-quarter:].mean()),
        weighted / weights,
        usual / count,
        abs(math.log((stop - start) / count)),
        min((len(loudness) - stop) / a_second, _BESIDE),
        min(float(loudness[max(start - beside, 0) : start].sum()) / beside / peak, 1.5),
        min(float(loudness[stop : stop + beside].sum()) / beside / peak, 1.5),
        peak,
    )
