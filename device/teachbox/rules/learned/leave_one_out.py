"""Classifying each observation as if it had not been taught, to learn what new queries will meet.

The whitening has shrunk its own rows far more than it will a new one. Taking one out of it changes
the covariance by rank one, so the Sherman-Morrison formula gives the distances with no second fit.
"""

from collections.abc import Sequence

import numpy as np

from teachbox.rules.base import Arrays, Floats
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.whitening import squared_lengths, whiten

_MOST_ROWS = 1024
# The first guess of the temperature. Means of few observations mislead, which the second adds for.
_TEMPERATURE, _SMALL_SAMPLE_TEMPERATURE = 0.03, 0.13
_GUESS_OCTAVES = 0.6  # how far off that guess tends to be
_OCTAVES = np.linspace(-5, 3, 33)


def leave_one_out(
    stats: Sequence[ClassStats],
    means: Floats,
    sampled: Floats,
    whitening: Arrays,
    temperature_scale: float,
) -> tuple[float, float]:
    """The spread and the temperature, from each class's whitened mean and `sampled` share.

    A mean of n observations seems further from a query than the true one, by spread / n. The log
    odds of two classes are the difference of their distances, over temperature × distance.
    `temperature_scale` multiplies the first guess of the temperature.
    """
    counts = np.array([each.count for each in stats])
    guess, for_all = (
        temperature_scale
        * (_TEMPERATURE + _SMALL_SAMPLE_TEMPERATURE * float(np.mean(share / counts)))
        for share in (np.float64(1), np.sqrt(sampled))
    )
    tried = [own for own, count in enumerate(counts) if count > 1.5]
    if not tried:
        return 0.0, for_all
    step = -(-sum(len(stats[own].weights) for own in tried) // _MOST_ROWS)
    parts = [_left_out(stats[own], own, means, whitening, step) for own in tried]
    distances, weights, classes = (np.concatenate(column) for column in zip(*parts, strict=True))
    del parts
    weights *= np.median(counts[tried]) / counts[classes]  # queries favour no class

    truth = np.arange(len(classes)), classes
    others = counts[classes] - 1
    within_variance = float(np.average(distances[truth] * others / (others + 1), weights=weights))
    # In place, since with a thousand classes each copy takes 8 MB.
    cost_gaps = distances - within_variance / counts
    cost_gaps[truth] = distances[truth] - within_variance / others
    cost_gaps -= cost_gaps.min(axis=1, keepdims=True)
    cost_gaps /= distances.min(axis=1, keepdims=True)
    del distances

    def penalised_nll(octaves: float) -> float:
        log_odds = cost_gaps / -(guess * 2**octaves)
        own = log_odds[truth]
        losses = np.log(np.exp(log_odds, out=log_odds).sum(axis=1)) - own
        return float(weights @ losses + (octaves / _GUESS_OCTAVES) ** 2 / 2)

    return within_variance, for_all * 2 ** float(min(_OCTAVES, key=penalised_nll))


def _left_out(
    stats: ClassStats, own: int, means: Floats, whitening: Arrays, step: int
) -> tuple[Floats, Floats, Floats]:
    """For some of a class's rows: the squared distance to each mean, a weight, and the class."""
    residuals = stats.group_residuals(step)
    whitened = whiten(residuals, whitening)
    squares = squared_lengths(whitened)[:, None]
    growth = stats.count / (stats.count - 1)  # of a residual, once it is left out of the mean
    ridge = whitening["ridge"]
    kept = np.maximum(1 - growth * squares / ridge, squares / squared_lengths(residuals)[:, None])

    apart = means[own] - means
    along = whitened @ apart.T
    distances = squared_lengths(apart) + 2 * along + squares
    distances += growth * np.square(along + squares) / (ridge * kept)
    distances[:, [own]] = growth**2 * squares / kept
    return distances.clip(1e-12), stats.weights[::step], np.full(len(residuals), own)
