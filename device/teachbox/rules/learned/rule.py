"""The default rule: the segmented scan in a space fitted to the examples, fair to small classes."""

from itertools import pairwise

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.rules.base import (
    Arrays,
    CalibrationQueries,
    Encoded,
    Floats,
    RuleParams,
    Scan,
    Scores,
)
from teachbox.rules.learned import open_set
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.fixed_camera import Scenes
from teachbox.rules.learned.leave_one_out import leave_one_out
from teachbox.rules.learned.normalise import Features
from teachbox.rules.learned.whitening import fit_whitening, squared_lengths, whiten
from teachbox.rules.training_set import Batch, Indices, TrainingSet
from teachbox.scan.layout import ScanResult, levels

_SAMPLE_VALUES = 4_000_000
_CLASS_ROWS = 512  # enough to know a class's mean
_MEAN_SHRINKAGE = 0.8  # of the way from an example to its class mean
_SKETCH_PULL = 0.5  # the same, for the test of unknown
_NORM_SHRINKAGE = 0.33  # of a small class's odd distance from the centre, put down to chance


class Learned:
    """A class's profile is its mean, its number of observations, the limit and margin of its
    likeness, then any outline of its scene. Its terms have its bias in place of the first two.

    A sketch is a row's pattern, then any cells.
    """

    version = 7

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        self._fitted = fitted
        self._tuning = params.tuning
        self._dimension = params.model.dimension
        self._leeway = 2 * params.sensitivity - 1
        self._features = Features(params, fitted["rooted"])
        self._gain = float(fitted["gain"])
        self._temperature = float(fitted["temperature"])
        self._copies, self._within, self._between = fitted["likenesses"].tolist()
        self._pattern_gain = 127 / _unit_max_abs(self._features.cells_start)
        cells = params.tuning.cells
        self._scenes = Scenes(cells, self._features.cells_start, self._dimension) if cells else None

    @classmethod
    def fit(cls, params: RuleParams, training_set: TrainingSet) -> Arrays:
        dimension = params.model.dimension
        rows, classes, bursts, _ = training_set.sample(_SAMPLE_VALUES // max(dimension, 1000))
        rooted = Features.fit(params, rows)
        features = Features(params, rooted)
        for start in range(0, len(rows), _CLASS_ROWS):
            rows[start : start + _CLASS_ROWS] = features(rows[start : start + _CLASS_ROWS])
        patterns = features.pattern(rows)
        others = open_set.other_class_similarity(patterns, classes)
        copies = open_set.copy_likeness(others, params.tuning)
        stats = [ClassStats(rows[at], patterns[at], bursts[at], copies) for at in _runs(classes)]
        del patterns
        whitening = fit_whitening(stats)
        max_abs = _unit_max_abs(dimension)
        if params.model.medium == "vector":  # which may be sparse, or all but parallel
            max_abs = 2 * np.abs([rows.min(axis=0), rows.max(axis=0)] - whitening["centre"]).max()
        sampled = np.bincount(classes) / np.bincount(training_set.row_classes)[: len(stats)]
        within, temperature = leave_one_out(stats, sampled, whitening, params.tuning.temperature)
        means = whiten(np.array([each.mean for each in stats]) - whitening["centre"], whitening)
        between = np.mean(squared_lengths(means) - [within / each.count for each in stats])
        return {
            **whitening,
            "rooted": rooted,
            "gain": np.array(levels(dimension) / (max_abs or 1.0)),
            "variety": np.array(max(between, 1e-12)),  # the variance of the true class means
            "spread": np.array(within),  # the variance within classes
            "likenesses": np.array([copies, open_set.within_class_similarity(stats), others]),
            "temperature": np.array(temperature),
        }

    def class_stats(self, training_set: TrainingSet) -> Vectors:
        class_stats = []
        for own in _runs(training_set.row_classes):
            step = -(-(own.stop - own.start) // _CLASS_ROWS)
            batch = training_set.read(np.unique(training_set.row_entries[own])[::step])
            rows = self._features(batch.vectors)
            stats = ClassStats(rows, self._features.pattern(rows), batch.bursts, self._copies)
            limits = open_set.limit_and_margin(stats, self._tuning, self._within, self._between)
            parts = [stats.mean, np.array([stats.count, *limits], np.float32)]
            if self._scenes:
                parts.append(self._scenes.outline(batch.vectors, stats.weights / stats.count))
            class_stats.append(np.concatenate(parts))
        return np.array(class_stats)

    def encode_rows(self, batch: Batch, class_stats: Vectors) -> Encoded:
        """Drawn towards its class's mean, a row keeps less of what was peculiar to it."""
        rows = self._features(batch.vectors)
        inward = class_stats[batch.classes, : self._dimension] - rows
        aux_codes = self._sketch(rows + _SKETCH_PULL * inward, batch.vectors)
        return Encoded(self._place(rows + _MEAN_SHRINKAGE * inward), aux_codes)

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        rows = self._features(vectors)
        return Encoded(self._place(rows), self._sketch(rows, vectors))

    def _place(self, rows: Vectors) -> Vectors:
        return whiten((rows - self._fitted["centre"]) * self._gain, self._fitted)

    def _sketch(self, rows: Vectors, vectors: Vectors) -> Vectors:
        sketch = self._features.pattern(rows) * self._pattern_gain
        if self._scenes:
            sketch = np.concatenate([sketch, self._scenes.sketch(vectors)], axis=-1)
        np.minimum(np.maximum(sketch, -127, out=sketch), 127, out=sketch)
        return sketch

    def class_terms(self, class_stats: Vectors, queries: CalibrationQueries, scan: Scan) -> Vectors:
        """A large class is nearer to everything, and a small one's mean is further off."""
        means = self._place(class_stats[:, : self._dimension])
        lengths = squared_lengths(means)
        to_means = squared_lengths(queries.codes)[:, None] + lengths - 2 * queries.codes @ means.T
        gains = to_means - [_totals(scan(query)) for query in queries.codes]
        out_of_class = queries.classes[:, None] != np.arange(len(class_stats))
        out_of_class |= ~out_of_class.any(axis=0)
        gain = (gains * out_of_class).sum(axis=0) / out_of_class.sum(axis=0)
        terms = class_stats[:, self._dimension :].copy()
        error = self._gain**2 * self._fitted["spread"] / terms[:, 0]
        expected = self._gain**2 * self._fitted["variety"] + error
        terms[:, 0] = gain - error - _NORM_SHRINKAGE * error / expected * (lengths - expected)
        return terms

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        totals = _totals(found)
        costs = totals + terms[:, 0]
        best = int(costs.argmin())
        log_odds = (costs[best] - costs) / (self._temperature * totals[best] + 1)

        pattern = slice(self._features.cells_start)
        gaps = found.aux_codes(best)[:, pattern] - query.aux_codes[pattern]
        similarity = 1 - squared_lengths(gaps).min() / (2 * self._pattern_gain**2)
        familiarity = float((similarity - terms[best, 1]) / terms[best, 2])
        if self._scenes and (states := self._scenes.revise(query, found, terms[:, 3:], log_odds)):
            log_odds, sureness = states
            familiarity = min(sureness, open_set.scene_familiarity(similarity, self._between))
        odds = np.exp(log_odds)
        return Scores(odds / odds.sum(), familiarity + self._leeway)


def _totals(found: ScanResult) -> Floats:
    """Per class, the sum of each segment's smallest squared distance."""
    totals: Floats = np.einsum("ij->i", found.distances[:, :, 0]).astype(np.float64)
    return totals


def _unit_max_abs(dimension: int) -> float:
    """Hardly any coordinate of an embedding of length 1 goes beyond this."""
    return min(1.0, 10 / float(np.sqrt(dimension)))


def _runs(classes: Indices) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.bincount(classes).cumsum().tolist()])]
