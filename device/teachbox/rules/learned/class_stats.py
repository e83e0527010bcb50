"""How much a class's examples really tell of it."""

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.rules.training_set import Indices


class ClassStats:
    """Rows of one class. Those of one burst count as one, and so do near copies in any bursts."""

    def __init__(self, rows: Vectors, patterns: Vectors, bursts: Indices, copy_likeness: float):
        similarity = patterns @ patterns.T
        self._rows = rows
        self._copies = (similarity > copy_likeness) | (bursts[:, None] == bursts)
        self.weights: Vectors = 1 / self._copies.sum(axis=1, dtype=np.float32)
        self.count = float(self.weights.sum())
        self.mean: Vectors = self.weights @ rows / np.float32(self.count)

        nearest = similarity.max(axis=1, where=~self._copies, initial=-np.inf)
        others = nearest[np.isfinite(nearest)]
        # How like the nearest other observation each usually is.
        self.usual_similarity = float(np.median(others)) if len(others) else None

    def residuals(self) -> Vectors:
        """Rows whose scatter is that of the class."""
        residuals: Vectors = (self._rows - self.mean) * np.sqrt(self.weights)[:, None]
        return residuals

    def group_residuals(self, step: int) -> Vectors:
        """For every so many rows, the way from the class's mean to that of their observation."""
        residuals: Vectors = (self._copies * self.weights[:, None])[::step] @ self._rows - self.mean
        return residuals
