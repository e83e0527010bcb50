"""The segmented scan as a linear discriminant: in a whitened space, and fair to small classes."""

from abc import abstractmethod
from itertools import pairwise

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.rules.base import Arrays, CalibrationQueries, Encoded, Floats, Rule, RuleParams, Scan
from teachbox.rules.learned.class_stats import (
    ClassStats,
    between_class_similarity,
    default_copy_limit,
    within_class_similarity,
)
from teachbox.rules.learned.leave_one_out import leave_one_out
from teachbox.rules.learned.normalise import Features
from teachbox.rules.learned.whitening import fit_whitening, squared_lengths, whiten
from teachbox.rules.training_set import Batch, Indices, TrainingSet
from teachbox.scan.layout import ScanResult, levels

_SAMPLE_VALUES = 4_000_000
_CLASS_ROWS = 512  # enough to know a class's mean
_PIECE_ROWS = 128  # at a time, to keep temporary arrays small
_MEAN_SHRINKAGE = 0.8  # of the way from an example to its class mean
_NORM_SHRINKAGE = 0.33  # of a small class's odd distance from the centre, put down to chance


class Discriminant(Rule):
    """Ranks the classes; a subclass decides among them, and on unknown.

    A class's stats are its mean, its number of observations, then what `_describe` gives. Its terms
    are its bias, then the same description.
    """

    version = 9

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        self._params = params
        self._fitted = fitted
        self._dimension = params.dimension
        self._leeway = 2 * params.sensitivity - 1
        self._features = Features(params, fitted["rooted"])
        self._scale = float(fitted["scale"])  # byte steps in a distance of 1
        self._temperature = float(fitted["temperature"])
        self._copy_limit, self._within, self._between = fitted["similarities"].tolist()
        self._embedding_scale = 127 / _unit_max_abs(self._features.cells_start)

    @classmethod
    def fit(cls, params: RuleParams, training_set: TrainingSet) -> Arrays:
        dimension = params.dimension
        sample = training_set.narrowed(dimension).sample(_SAMPLE_VALUES // max(dimension, 1000))
        rows, classes, bursts, _ = sample
        rooted = Features.fit(params, rows)
        features = Features(params, rooted)
        for piece in _pieces(rows):
            piece[:] = features(piece)
        embeddings = features.global_embedding(rows)
        others = between_class_similarity(embeddings, classes)
        if (copies := params.tuning.copy_likeness) is None:
            copies = default_copy_limit(others)
        stats = [ClassStats(rows[at], embeddings[at], bursts[at], copies) for at in _runs(classes)]
        del embeddings
        whitening = fit_whitening(stats)
        max_abs = _unit_max_abs(dimension)
        if params.model.medium == "vector":  # which may be sparse, or all but parallel
            max_abs = 2 * np.abs([rows.min(axis=0), rows.max(axis=0)] - whitening["centre"]).max()
        sampled = np.bincount(classes) / np.bincount(training_set.row_classes)[: len(stats)]
        means = whiten(np.array([each.mean for each in stats]) - whitening["centre"], whitening)
        within, temperature = leave_one_out(
            stats, means, sampled, whitening, params.tuning.temperature
        )
        between = np.mean(squared_lengths(means) - [within / each.count for each in stats])
        return {
            **whitening,
            "rooted": rooted,
            "scale": np.array(levels(dimension) / (max_abs or 1.0)),
            "between_variance": np.array(max(between, 1e-12)),  # of the true class means
            "within_variance": np.array(within),
            "similarities": np.array([copies, within_class_similarity(stats), others]),
            "temperature": np.array(temperature),
        }

    def class_stats(self, training_set: TrainingSet) -> Vectors:
        class_stats, training_set = [], training_set.narrowed(self._dimension)
        for own in _runs(training_set.row_classes):
            step = -(-(own.stop - own.start) // _CLASS_ROWS)
            batch = training_set.read(np.unique(training_set.row_entries[own])[::step])
            rows = self._features(batch.vectors)
            embeddings = self._features.global_embedding(rows)
            stats = ClassStats(rows, embeddings, batch.bursts, self._copy_limit)
            figures = np.array([stats.count, *self._describe(stats)], np.float32)
            class_stats.append(np.concatenate([stats.mean, figures]))
        return np.array(class_stats)

    def encode_rows(self, batch: Batch, class_stats: Vectors) -> Encoded:
        """Drawn towards its class's mean, a row keeps less of what was peculiar to it."""
        rows, means = self._features(batch.vectors), class_stats[batch.classes, : self._dimension]
        codes = self._whitened(rows + _MEAN_SHRINKAGE * (means - rows))
        return Encoded(codes, self._aux_codes(rows, batch.vectors, means))

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        rows = self._features(vectors)
        return Encoded(self._whitened(rows), self._aux_codes(rows, vectors, rows))

    def class_terms(self, class_stats: Vectors, queries: CalibrationQueries, scan: Scan) -> Vectors:
        """A large class is nearer to everything, and a small one's mean is further off."""
        means = self._whitened(class_stats[:, : self._dimension])
        lengths = squared_lengths(means)
        to_means = squared_lengths(queries.codes)[:, None] + lengths - 2 * queries.codes @ means.T
        advantages = to_means - [_totals(scan(query)) for query in queries.codes]
        out_of_class = queries.classes[:, None] != np.arange(len(class_stats))
        out_of_class |= ~out_of_class.any(axis=0)
        advantage = (advantages * out_of_class).sum(axis=0) / out_of_class.sum(axis=0)
        terms = class_stats[:, self._dimension :].copy()
        terms[:, 0] = advantage + self._mean_biases(lengths, terms[:, 0])
        return terms

    def class_means(self, class_stats: Vectors) -> tuple[Vectors, Vectors] | None:
        means = class_stats[:, : self._dimension].copy()
        for piece in _pieces(means):
            piece[:] = self._whitened(piece)
        biases = self._mean_biases(squared_lengths(means), class_stats[:, self._dimension])
        return means, biases.astype(np.float32)

    def _mean_biases(self, lengths: Floats, observations: Floats) -> Floats:
        """What makes squared distances to means fair. `lengths` are the means' own, squared."""
        error = self._scale**2 * self._fitted["within_variance"] / observations
        expected = self._scale**2 * self._fitted["between_variance"] + error
        biases: Floats = -error - _NORM_SHRINKAGE * error / expected * (lengths - expected)
        return biases

    @abstractmethod
    def _aux_codes(self, rows: Vectors, vectors: Vector | Vectors, means: Vectors) -> Vectors:
        """From normalised rows, raw vectors and class means. A query is its own mean."""

    @abstractmethod
    def _describe(self, stats: ClassStats) -> tuple[float, ...]:
        """What `score` needs to know of a class."""

    def _log_odds(self, found: ScanResult, terms: Vectors) -> tuple[Floats, Floats]:
        """Of each class against the best one, and the squared distances behind them."""
        totals = _totals(found)
        costs = totals + terms[:, 0]
        best = costs.argmin()
        return (costs[best] - costs) / (self._temperature * totals[best] + 1), totals

    def _whitened(self, rows: Vectors) -> Vectors:
        return whiten((rows - self._fitted["centre"]) * self._scale, self._fitted)

    def _embedding_codes(self, rows: Vectors) -> Vectors:
        codes = self._features.global_embedding(rows) * self._embedding_scale
        np.minimum(np.maximum(codes, -127, out=codes), 127, out=codes)
        return codes


def _totals(found: ScanResult) -> Floats:
    """Per class, the sum of each segment's smallest squared distance."""
    totals: Floats = np.einsum("ij->i", found.distances[:, :, 0]).astype(np.float64)
    return totals


def _unit_max_abs(dimension: int) -> float:
    """Hardly any coordinate of an embedding of length 1 goes beyond this."""
    return min(1.0, 10 / float(np.sqrt(dimension)))


def _pieces(rows: Vectors) -> list[Vectors]:
    return np.array_split(rows, -(-len(rows) // _PIECE_ROWS))


def _runs(classes: Indices) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.bincount(classes).cumsum().tolist()])]
