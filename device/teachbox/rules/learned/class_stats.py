"""How much a class's examples really tell of it, and how similar examples usually are.

A similarity that the store can't tell yet is NaN.
"""

from collections.abc import Sequence
from math import isnan, nan

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.rules.training_set import Indices

_MEASURED_ROWS = 256
_COPY_SHARE = 0.2  # of the dissimilarity between classes
_LONE_COPY_LIMIT = 0.98


class ClassStats:
    """Rows of one class. Those of one burst count as one, and so do near copies in any bursts."""

    def __init__(self, rows: Vectors, embeddings: Vectors, bursts: Indices, copy_limit: float):
        similarity = embeddings @ embeddings.T
        self._rows = rows
        self._copies = (similarity > copy_limit) | (bursts[:, None] == bursts)
        self.weights: Vectors = 1 / self._copies.sum(axis=1, dtype=np.float32)
        self.count = float(self.weights.sum())
        self.mean: Vectors = self.weights @ rows / np.float32(self.count)

        nearest = similarity.max(axis=1, where=~self._copies, initial=-np.inf)
        others = nearest[np.isfinite(nearest)]
        # How similar to the nearest other observation each usually is.
        self.usual_similarity = float(np.median(others)) if len(others) else None

    def residuals(self, rows: slice) -> Vectors:
        """Rows whose scatter is that of the class."""
        residuals: Vectors = (self._rows[rows] - self.mean) * np.sqrt(self.weights[rows])[:, None]
        return residuals

    def group_residuals(self, step: int) -> Vectors:
        """For every so many rows, the way from the class's mean to that of their observation."""
        residuals: Vectors = (self._copies * self.weights[:, None])[::step] @ self._rows - self.mean
        return residuals


def between_class_similarity(embeddings: Vectors, classes: Indices) -> float:
    """How similar a row usually is to the nearest row of another class."""
    if classes[0] == classes[-1]:
        return nan
    some = slice(None, None, -(-len(embeddings) // _MEASURED_ROWS))
    similarity = embeddings[some] @ embeddings.T
    nearest = similarity.max(axis=1, where=classes[some, None] != classes, initial=-1)
    return float(np.median(nearest))


def within_class_similarity(stats: Sequence[ClassStats]) -> float:
    """How similar the observations of a class usually are to each other."""
    known = [each.usual_similarity for each in stats if each.usual_similarity is not None]
    return float(np.median(known)) if known else nan


def default_copy_limit(between_classes: float) -> float:
    """The similarity above which two examples are near copies."""
    return _LONE_COPY_LIMIT if isnan(between_classes) else 1 - _COPY_SHARE * (1 - between_classes)
