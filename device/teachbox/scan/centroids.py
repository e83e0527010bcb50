"""A few points for each class, by which a query picks the classes that are worth scanning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.scan.layout import Block, unpack
from teachbox.util.jit import compiled
from teachbox.util.pages import unmap_pages

PER_CLASS = 4
_CLUSTERED_ROWS = 128  # of a class, evenly spread


class Centroids(NamedTuple):
    codes: NDArray[np.int8]  # [centroid, coordinate]
    biases: NDArray[np.float32]  # added to each one's squared distance
    class_ids: NDArray[np.int32]

    def nearest(self, query: NDArray[np.int32], classes: int, count: int) -> NDArray[np.intp]:
        """So many of the classes, in their own order. The query is as the scan takes it."""
        costs = _costs(self.codes, self.biases, self.class_ids, query.view(np.int16), classes)
        return np.sort(np.argpartition(costs, min(count, classes) - 1)[:count])

    def renumbered(self, new_ids: NDArray[np.int32]) -> "Centroids":
        """Less those of the classes whose new id is negative."""
        kept = new_ids[self.class_ids] >= 0
        return Centroids(self.codes[kept], self.biases[kept], new_ids[self.class_ids[kept]])

    def joined(self, others: "Centroids") -> "Centroids":
        codes, biases, class_ids = (np.r_[pair] for pair in zip(self, others, strict=True))
        return Centroids(codes, biases, class_ids)


def cluster(block: Block, means: Vectors, biases: Vectors, queries: Vectors) -> Centroids:
    """For a new block, given each class's mean and the bias that makes distances to it fair.

    One mean would hide a class with several looks. The nearest of several centroids is nearer to
    any query than the mean is, so the bias takes back what some ordinary `queries` gain by that.
    """
    parts, ends = [], np.bincount(block.class_ids).cumsum().tolist()
    for own, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        rows = np.arange(start, end, -(-(end - start) // _CLUSTERED_ROWS))
        centres = _k_means(unpack(block, rows)[:, : means.shape[1]].astype(np.float32))
        unmap_pages(block.tiles)
        gaps = _squared_gaps(queries, np.vstack([means[own], centres]))
        bias = biases[own] + (gaps[:, 0] - gaps[:, 1:].min(axis=1)).mean()
        parts += [(np.rint(centre).astype(np.int8), bias, own) for centre in centres]
    codes, fair, class_ids = zip(*parts, strict=True)
    return Centroids(np.array(codes), np.array(fair, np.float32), np.array(class_ids, np.int32))


def _k_means(rows: Vectors) -> Vectors:
    """One step from a farthest-first start (Gonzalez, 1985), which gives a rare look its own."""
    seeds = rows[:1]
    for _ in range(PER_CLASS - 1):
        distances = _squared_gaps(rows, seeds).min(axis=1) + np.einsum("ij,ij->i", rows, rows)
        seeds = np.vstack([seeds, rows[distances.argmax()]])
    nearest = _squared_gaps(rows, seeds).argmin(axis=1)
    return np.array([rows[nearest == seed].mean(axis=0) for seed in np.unique(nearest)])


def _squared_gaps(rows: Vectors, points: Vectors) -> Vectors:
    """[row, point], less each row's own squared length."""
    gaps: Vectors = np.einsum("ij,ij->i", points, points) - 2 * (rows @ points.T)
    return gaps


@compiled
def _costs(
    codes: NDArray[np.int8],
    biases: NDArray[np.float32],
    class_ids: NDArray[np.int32],
    query: NDArray[np.int16],
    classes: int,
) -> NDArray[np.float64]:
    costs = np.full(classes, np.inf)
    for row in range(len(codes)):
        total = np.int32(0)
        for at in range(codes.shape[1]):
            gap = np.int16(codes[row, at] - query[at])
            total = np.int32(total + np.int32(gap) * np.int32(gap))
        costs[class_ids[row]] = min(costs[class_ids[row]], total + biases[row])
    return costs
