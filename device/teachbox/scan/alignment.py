"""The alignment kernel: where in a query an example's moments lie, in order, at any pace.

This is subsequence dynamic time warping (Müller, Fundamentals of Music Processing, 7.2), with steps
that keep the pace between half and double. With c[i, j] the cosine of the example's moment i and
the query's moment j, the best sum of a path that ends there is

    D[i, j] = max(D[i-1, j-1] + c[i, j],
                  D[i-1, j-2] + (c[i, j-1] + c[i, j]) / 2 - penalty,
                  D[i-2, j-1] + c[i-1, j] + c[i, j] - penalty)

Every path sums one cosine for each moment of the example, so the sums of any two compare.
"""

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector, Vectors
from teachbox.util.jit import compiled

_NO_PATH = -1e9
_EDGE = 2  # rows and columns before the first, so that no step leaves the table


@compiled
def align(
    query: Vectors, example: Vectors, ends: int, penalty: float
) -> tuple[float, NDArray[np.int64], Vector]:
    """The best path that ends among the query's last `ends` moments. Both are [depth, moment].

    Returns its mean, and for each of the example's moments its place in the query and its cosine.
    """
    count = example.shape[1]
    first = max(query.shape[1] - ends - 2 * count, 0)
    cosines = _cosines(query, example, first)
    width, cost, half = cosines.shape[1], np.float32(penalty), np.float32(0.5)
    sums = np.full(cosines.shape, _NO_PATH, np.float32)
    sums[_EDGE - 1] = 0  # a path may start anywhere
    for i in range(_EDGE, _EDGE + count):
        row, above, higher = sums[i, _EDGE:], sums[i - 1], sums[i - 2, 1:]
        here, before, last = cosines[i, _EDGE:], cosines[i, 1:], cosines[i - 1, _EDGE:]
        for j in range(width - _EDGE):
            slower = above[j] + half * (before[j] - here[j])
            row[j] = here[j] + max(above[j + 1], max(slower, higher[j] + last[j]) - cost)

    i, j = _EDGE + count - 1, width - ends + sums[-1, width - ends :].argmax()
    mean, places, found = sums[i, j] / count, np.empty(count, np.int64), np.empty(count, np.float32)
    while i >= _EDGE:
        places[i - _EDGE], found[i - _EDGE] = first + j - _EDGE, cosines[i, j]
        slower = sums[i - 1, j - 2] + half * (cosines[i, j - 1] - cosines[i, j])
        faster = sums[i - 2, j - 1] + cosines[i - 1, j]
        if sums[i - 1, j - 1] >= max(slower, faster) - cost:
            i, j = i - 1, j - 1
        elif slower >= faster:
            i, j = i - 1, j - 2
        else:
            places[i - 1 - _EDGE], found[i - 1 - _EDGE] = first + j - _EDGE, cosines[i - 1, j]
            i, j = i - 2, j - 1
    return mean, places, found


@compiled
def _cosines(query: Vectors, example: Vectors, first: int) -> Vectors:
    depth, count = example.shape
    cosines = np.zeros((_EDGE + count, _EDGE + query.shape[1] - first), np.float32)
    for i in range(count):
        row = cosines[_EDGE + i, _EDGE:]
        for at in range(0, depth - 3, 4):  # four at a time, which saves most trips to memory
            a, b, c, d = example[at, i], example[at + 1, i], example[at + 2, i], example[at + 3, i]
            one, two = query[at, first:], query[at + 1, first:]
            three, four = query[at + 2, first:], query[at + 3, first:]
            for j in range(len(row)):
                row[j] += a * one[j] + b * two[j] + c * three[j] + d * four[j]
        for at in range(depth - depth % 4, depth):
            value, plane = example[at, i], query[at, first:]
            for j in range(len(row)):
                row[j] += value * plane[j]
    return cosines
