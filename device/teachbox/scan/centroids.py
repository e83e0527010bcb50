"""One point for each class, by which a query picks the few classes that are worth scanning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachbox.util.jit import compiled


class Centroids(NamedTuple):
    codes: NDArray[np.int8]  # [class, coordinate]
    biases: NDArray[np.float32]  # [class]: added to the squared distance

    def nearest(self, query: NDArray[np.int32], count: int) -> NDArray[np.intp]:
        """So many classes, in their own order. The query is as the scan takes it."""
        costs = _squared_distances(self.codes, query.view(np.int16)) + self.biases
        return np.sort(np.argpartition(costs, min(count, len(costs)) - 1)[:count])

    def of(self, classes: list[int]) -> "Centroids":
        return Centroids(self.codes[classes], self.biases[classes])

    def joined(self, others: "Centroids") -> "Centroids":
        return Centroids(np.vstack([self.codes, others.codes]), np.r_[self.biases, others.biases])


@compiled
def _squared_distances(codes: NDArray[np.int8], query: NDArray[np.int16]) -> NDArray[np.int32]:
    distances = np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        total = np.int32(0)
        for at in range(codes.shape[1]):
            gap = np.int16(codes[row, at] - query[at])
            total = np.int32(total + np.int32(gap) * np.int32(gap))
        distances[row] = total
    return distances
