"""Shrinking the directions in which a class varies, while keeping the original axes (ZCA).

Only the strongest directions are shrunk, so a query costs two thin products, not a d × d one.
"""

from collections.abc import Sequence

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.rules.base import Arrays, Floats
from teachbox.rules.learned.class_stats import ClassStats

_RANK = 192
_SHRINKAGE = 5.0  # times the mean variance, added to every direction
_PRIOR_WITHIN_SHARE = 0.2  # of the variance between classes, assumed within them as well
_NO_SPREAD = 1e-12


def fit_whitening(stats: Sequence[ClassStats]) -> Arrays:
    means = np.array([each.mean for each in stats])
    centre = means.mean(axis=0)
    rows = np.concatenate([each.residuals() for each in stats])
    reduced = _randomized_range_finder(rows)
    variances, mixtures = np.linalg.eigh((reduced @ reduced.T).astype(np.float64))
    strong = np.flatnonzero(variances > 1e-5 * variances[-1] + _NO_SPREAD)[-_RANK:]
    axes = (mixtures[:, strong] / np.sqrt(variances[strong])).T.astype(np.float32) @ reduced
    prior = _PRIOR_WITHIN_SHARE * squared_lengths(means - centre).sum()
    total = float(squared_lengths(rows).sum() + prior)
    left_alone = variances[:-_RANK].max(initial=0)  # no stronger direction may end up weaker
    ridge = max(_SHRINKAGE * total / len(centre), left_alone)
    attenuation = (1 - np.sqrt(ridge / (variances[strong] + ridge))).astype(np.float32)
    return {"centre": centre, "axes": axes, "cuts": attenuation, "ridge": np.array(ridge)}


def whiten(vectors: Vectors, fitted: Arrays) -> Vectors:
    whitened: Vectors = vectors - ((vectors @ fitted["axes"].T) * fitted["cuts"]) @ fitted["axes"]
    return whitened


def squared_lengths(rows: Floats) -> Floats:
    """Never quite zero, so that they can be divided by."""
    squares: Floats = np.einsum("...i,...i", rows, rows) + _NO_SPREAD
    return squares


def _randomized_range_finder(rows: Vectors) -> Vectors:
    """A few rows with nearly the same leading scatter, by seeded subspace iteration."""
    width = 2 * _RANK
    if len(rows) <= width:
        return rows
    reduced = np.random.default_rng(0).standard_normal((width, rows.shape[1]), np.float32)
    for _ in range(2):
        reduced = np.linalg.qr(rows @ reduced.T)[0].T @ rows
    return reduced
