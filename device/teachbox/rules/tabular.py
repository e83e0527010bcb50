"""The learned rule for callers' vectors that are measurements rather than an embedding.

Their length matters, and their coordinates may have different units. So each coordinate is weighed
by how steady it is within a class, and the nearest example decides.
"""

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.model_identity import ModelIdentity
from teachbox.rules.base import Arrays, Encoded, Floats, InstanceRule, RuleParams, Scores
from teachbox.rules.training_set import Indices, TrainingSet
from teachbox.scan.layout import ScanResult, levels

_FEW_COORDINATES = 32
_SAMPLE_ROWS = 1024
_HEADROOM = 1.5  # for classes that are taught before the next refit
_TRUST_ROWS = 5  # with so many to estimate them from, the coordinates' weights count half


def are_measurements(model: ModelIdentity, training_set: TrainingSet) -> bool:
    """They have few coordinates, or two classes differ in length but not in direction."""
    if model.medium != "vector":
        return False
    if model.dimension < _FEW_COORDINATES:
        return True
    sample = training_set.sample(_SAMPLE_ROWS)
    rows = sample.vectors.astype(np.float64)
    lengths = np.sqrt(np.square(rows).sum(axis=1, keepdims=True)) + 1e-300
    sizes = np.bincount(sample.classes)
    directions, scatter = _means_and_variances(rows / lengths, sample.classes)
    logs, log_variances = _means_and_variances(np.log(lengths), sample.classes)
    doubt = scatter.sum(axis=1) / sizes
    parallel = _squared_gaps(directions) <= 2 * (doubt[:, None] + doubt) + 1e-9
    apart = _squared_gaps(logs) > 9 * (log_variances + log_variances.T) + 1e-4
    # Among many small classes, some pair would pass by chance.
    return bool((parallel & apart).any(axis=1).mean() > 0.25)


class Tabular(InstanceRule):
    version = 1

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        self._origin = fitted["origin"]
        self._gains = fitted["gains"]
        self._within_variance = float(fitted["spread"])
        self._widest_gap = float(fitted["widest_gap"]) * 4 ** (2 * params.sensitivity - 1)
        self._limit = 2 * levels(params.model.dimension)
        self._steepness = 1 + params.model.dimension / 2

    @classmethod
    def fit(cls, params: RuleParams, training_set: TrainingSet) -> Arrays:
        sample = training_set.sample(_SAMPLE_ROWS)
        rows = sample.vectors.astype(np.float64)
        plausible = _plausible_range(rows, sample.classes)
        rows = rows.clip(*plausible)
        means, variances = _means_and_variances(rows, sample.classes)
        freedom = np.bincount(sample.classes) - 1
        within = freedom @ variances / max(int(freedom.sum()), 1)
        noise = within + 0.02 * rows.var(axis=0)
        noise[noise == 0] = noise.max() or 1
        weights = (noise / noise.max()) ** (-freedom.sum() / (freedom.sum() + _TRUST_ROWS) / 2)

        low, high = training_set.extremes().clip(*plausible)
        origin = (low + high) / 2
        max_abs = ((high - origin) * weights).max() or np.abs(origin).max() or 1.0
        limit = levels(params.model.dimension)
        gains = weights * limit / (_HEADROOM * max_abs)

        within_variance = within @ np.square(gains)
        gaps = _squared_gaps((means - origin) * gains)
        np.fill_diagonal(gaps, np.inf)
        between = np.median(gaps.min(axis=1)) if len(means) > 1 else (limit / 2) ** 2
        # Two draws of a class lie twice its spread apart; with few coordinates, that varies much.
        max_gap = max(within_variance * (4 + 16 / len(origin)), between / 4, len(origin))
        return {"origin": origin, "gains": gains, "spread": within_variance, "widest_gap": max_gap}

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        return Encoded((vectors - self._origin) * self._gains, vectors[..., :0])

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        """A class's density falls off as a power of the distance to its nearest example."""
        gaps = found.distances[:, :, 0].sum(axis=1)
        softened = gaps + (self._within_variance / 4 + 1)
        odds = (softened.min() / softened) ** self._steepness
        beyond = np.maximum(np.abs(query.codes) - self._limit, 0)  # what the scan could not see
        gap = np.sqrt(gaps.min()) + beyond.max()
        return Scores(odds / odds.sum(), float(1 - gap / np.sqrt(self._widest_gap)))


def _by_class(rows: Floats, classes: Indices) -> list[Floats]:
    return np.split(rows, np.flatnonzero(np.diff(classes)) + 1)


def _plausible_range(rows: Floats, classes: Indices) -> tuple[Floats, Floats]:
    """One sensor glitch must not use up a byte's range."""
    groups = (np.sort(group, axis=0) for group in _by_class(rows, classes))
    inner = np.concatenate([group[[len(group) // 10, -1 - len(group) // 10]] for group in groups])
    low, high = inner.min(axis=0), inner.max(axis=0)
    margin = np.where(high > low, high - low, np.inf)
    return low - margin, high + margin


def _means_and_variances(rows: Floats, classes: Indices) -> tuple[Floats, Floats]:
    groups = _by_class(rows, classes)
    return (
        np.array([group.mean(axis=0) for group in groups]),
        np.array([group.var(axis=0, ddof=int(len(group) > 1)) for group in groups]),
    )


def _squared_gaps(rows: Floats) -> Floats:
    squares = np.square(rows).sum(axis=1)
    gaps: Floats = squares[:, None] + squares - 2 * rows @ rows.T
    return gaps
