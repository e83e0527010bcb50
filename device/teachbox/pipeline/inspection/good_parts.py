"""How unlike the good parts of its class each patch of a picture is, and how much is too much.

A patch's distance is that to the nearest good patch, wherever it lay (PatchCore: Roth et al.,
2022), among the few good pictures that are most like this one (SPADE: Cohen and Hoshen, 2020).
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import FeatureMaps, Vector, Vectors, unit_length
from teachbox.scan.layout import UNIT, to_bytes
from teachbox.scan.patches import match_patches

MIN_PARTS = 8
_COMPARED = 16  # good pictures
_PROBES = 32  # good pictures that set the limit
_AGREEING = 3  # good pictures, over whose nearest patches a distance is averaged
_ALLOWANCE = 0.5  # of the good parts' mean distance at each place
_WORST = 3  # patches, whose mean distance is a picture's score
_NOISE = 0.02  # added to each distance, so that all but identical parts leave room for noise
_LEAST_USUAL = 0.09  # distance of a good part's worst patch; a slight shift gives that much
_LEAST_SPREAD = 0.15  # of the mean score, since a few parts may be alike by chance


class Patches(NamedTuple):
    """A picture's feature maps, ready to be compared."""

    grids: list[NDArray[np.int8]]  # each [depth, row, column], of unit vectors
    summary: Vector  # their means, by which like pictures are found

    @classmethod
    def of(cls, maps: FeatureMaps) -> "Patches":
        units = [unit_length(each) for each in maps]
        grids = [to_bytes(UNIT * each, UNIT).transpose(2, 0, 1).copy() for each in units]
        return cls(grids, np.concatenate([each.mean(axis=(0, 1)) for each in units]))


class GoodParts:
    """Immutable. `parts` numbers the part that each picture shows; the first ones set the limit."""

    def __init__(self, pictures: Sequence[Patches], parts: Sequence[int], sensitivity: float):
        self._grids = list(map(np.array, zip(*(each.grids for each in pictures), strict=True)))
        self._summaries: Vectors = np.array([each.summary for each in pictures])
        owners = np.array(parts)
        held_out = np.array(
            [
                self._distances(picture, np.flatnonzero(owners != part))
                for picture, part in zip(pictures[:_PROBES], parts, strict=False)
            ]
        )
        # Where good parts vary, such as at their edges, a distance says less.
        self._allowance = _ALLOWANCE * held_out.mean(axis=0)
        held_out -= (len(held_out) * self._allowance - _ALLOWANCE * held_out) / (len(held_out) - 1)
        usual = held_out.max(axis=(2, 3)).mean(axis=0)  # by which the maps are made to count alike
        scores = [score(np.tensordot(1 / usual, each, 1)) for each in held_out]
        usual *= max(_LEAST_USUAL / usual.mean(), 1)
        self._weights = 1 / (usual * limit(scores, len(set(parts)), sensitivity))

    def flaw_map(self, picture: Patches) -> Vectors:
        """[row, column], where the limit is 1."""
        distances = self._distances(picture, np.arange(len(self._summaries)))
        flaws = np.tensordot(self._weights, distances - self._allowance, 1)
        return np.asarray(flaws.clip(0), np.float32)

    def _distances(self, picture: Patches, among: NDArray[np.intp]) -> Vectors:
        """[feature map, row, column], all on the finest grid."""
        unlike = np.square(self._summaries[among] - picture.summary).sum(axis=1)
        nearest = among[np.argsort(unlike, kind="stable")[:_COMPARED]]
        rows, columns = max(grid.shape[1:] for grid in picture.grids)
        distances = []
        for own, good in zip(picture.grids, self._grids, strict=True):
            shape = len(own), own[0].size
            cosines, _ = match_patches(own.reshape(shape), good[nearest].reshape(-1, *shape))
            gaps = np.sort(np.maximum(1 - cosines, 0), axis=0)[:_AGREEING]
            # One close match is enough, so that teaching a rejected part mends it.
            best = np.minimum(gaps.mean(axis=0), 2 * gaps[0]).reshape(own.shape[1:])
            places = np.ix_(_stretch(best.shape[0], rows), _stretch(best.shape[1], columns))
            distances.append(best[places] + _NOISE)
        return np.array(distances, np.float32)


def score(flaw_map: Vectors) -> float:
    return float(np.sort(flaw_map, axis=None)[-_WORST:].mean())


def limit(scores: Sequence[float], parts: int, sensitivity: float) -> float:
    """The score that one good part in 2n will pass, after n were taught, if scores are normal.

    This is the prediction bound mean + t s √(1 + 1/n), with Student's t from its normal quantile z
    as z + (z³ + z) / 4(n − 1). `sensitivity` moves it by up to two deviations.
    """
    mean, z = fmean(scores), NormalDist().inv_cdf(1 - 1 / (2 * parts))
    t = z + (z**3 + z) / (4 * (parts - 1))
    deviations = t * math.sqrt(1 + 1 / parts) + 4 * (sensitivity - 0.5)
    return mean + deviations * max(stdev(scores), _LEAST_SPREAD * mean)


def _stretch(length: int, to: int) -> NDArray[np.intp]:
    """For each of `to` places, the nearest of `length` that cover the same span."""
    return (2 * np.arange(to) + 1) * length // (2 * to)
