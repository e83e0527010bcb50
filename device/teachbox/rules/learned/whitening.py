"""Shrinking the directions in which a class varies, while keeping the original axes (ZCA).

Only the strongest directions are shrunk, so a query costs two thin products, not a d × d one.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.rules.base import Arrays, Floats
from teachbox.rules.learned.class_stats import ClassStats

_RANK = 192
_SHRINKAGE = 5.0  # times the mean variance, added to every direction
_PRIOR_WITHIN_SHARE = 0.2  # of the variance between classes, assumed within them as well
_NO_SPREAD = 1e-12
_PIECE_ROWS = 256


def fit_whitening(stats: Sequence[ClassStats]) -> Arrays:
    centre = np.mean([each.mean for each in stats], axis=0)
    reduced = _randomized_range_finder(stats)
    variances, mixtures = np.linalg.eigh((reduced @ reduced.T).astype(np.float64))
    strong = np.flatnonzero(variances > 1e-5 * variances[-1] + _NO_SPREAD)[-_RANK:]
    axes = (mixtures[:, strong] / np.sqrt(variances[strong])).T.astype(np.float32) @ reduced
    prior = _PRIOR_WITHIN_SHARE * sum(squared_lengths(each.mean - centre) for each in stats)
    total = float(sum(squared_lengths(rows).sum() for rows in _residuals(stats)) + prior)
    left_alone = variances[:-_RANK].max(initial=0)  # no stronger direction may end up weaker
    ridge = max(_SHRINKAGE * total / len(centre), left_alone)
    attenuation = (1 - np.sqrt(ridge / (variances[strong] + ridge))).astype(np.float32)
    return {"centre": centre, "axes": axes, "cuts": attenuation, "ridge": np.array(ridge)}


def whiten(vectors: Vectors, fitted: Arrays) -> Vectors:
    cut: Vectors = ((vectors @ fitted["axes"].T) * fitted["cuts"]) @ fitted["axes"]
    np.subtract(vectors, cut, out=cut)
    return cut


def squared_lengths(rows: Floats) -> Floats:
    """Never quite zero, so that they can be divided by."""
    squares: Floats = np.einsum("...i,...i", rows, rows) + _NO_SPREAD
    return squares


def _randomized_range_finder(stats: Sequence[ClassStats]) -> Vectors:
    """A few rows with nearly the residuals' leading scatter, by seeded subspace iteration.

    With R the residuals and Y = R Bᵀ, a step is B ← (YᵀY)^−½ YᵀR. Both products are sums over the
    rows, so R is never held whole.
    """
    width = 2 * _RANK
    if sum(len(each.weights) for each in stats) <= width:
        return np.concatenate(list(_residuals(stats)))
    reduced = np.random.default_rng(0).standard_normal((width, len(stats[0].mean)), np.float32)
    for _ in range(2):
        gram, mixed = np.zeros((len(reduced), len(reduced))), np.zeros_like(reduced)
        for rows in _residuals(stats):
            mixtures = reduced @ rows.T
            mixed += mixtures @ rows
            wide = mixtures.astype(np.float64)
            gram += wide @ wide.T
        values, vectors = np.linalg.eigh(gram)
        scales = np.where(values > 1e-10 * values[-1], values.clip(1e-60) ** -0.5, 0)
        reduced = (vectors * scales).T.astype(np.float32) @ mixed
    return reduced


def _residuals(stats: Sequence[ClassStats]) -> Iterator[Vectors]:
    """In pieces that are small, yet large enough for quick products."""
    waiting: list[Vectors] = []
    for each in stats:
        for start in range(0, len(each.weights), _PIECE_ROWS):
            waiting.append(each.residuals(slice(start, start + _PIECE_ROWS)))
            if sum(map(len, waiting)) >= _PIECE_ROWS:
                yield np.concatenate(waiting)
                waiting = []
    if waiting:
        yield np.concatenate(waiting)
