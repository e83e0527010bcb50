"""The patch kernel: every patch of a query against every patch of some examples.

The query's patches lie in the lanes, so both directions of the search need only running maxima.
Patches are int8 unit vectors, as [depth, patch].
"""

import numpy as np
from numpy.typing import NDArray

from teachbox.scan.layout import LANES, UNIT
from teachbox.scan.simd import add_products, keep_larger, larger, largest, zeros
from teachbox.util.jit import compiled

PER_PRODUCT = np.float32(1 / UNIT**2)  # from a product of bytes to one of unit vectors
_CACHE_LINE = 64


@compiled
def match_patches(
    query: NDArray[np.int8], examples: NDArray[np.int8]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each patch's greatest cosine in the other picture, or 0 if none is positive.

    Returns those of the query's patches and those of the examples', both as [example, patch].
    """
    count, depth, patches = examples.shape
    pairs, width = (depth + 1) // 2, -(-patches // LANES) * LANES
    lanes, others, most = _aligned(pairs * width), _aligned(pairs * width), _aligned(width)
    forward = np.empty((count, patches), np.float32)
    backward = np.empty((count, patches), np.float32)
    _pair_up(query, lanes, width)
    for example in range(count):
        _pair_up(examples[example], others, width)
        most[:] = 0
        for patch in range(patches):
            best = zeros()
            for tile in range(0, width, LANES):
                sums = zeros()
                for row in range(0, pairs * width, width):
                    sums = add_products(sums, lanes, row + tile, others[np.uint64(row + patch)])
                keep_larger(sums, most, tile)
                best = larger(best, sums)
            backward[example, patch] = np.float32(largest(best)) * PER_PRODUCT
        for patch in range(patches):
            forward[example, patch] = np.float32(most[patch]) * PER_PRODUCT
    return forward, backward


@compiled
def _pair_up(patches: NDArray[np.int8], pairs: NDArray[np.int32], width: int) -> None:
    """Put two coordinates, as int16, in each int32 of [pair, width]."""
    for coordinate in range(len(patches)):
        plane, row = patches[coordinate], pairs[coordinate // 2 * width :]
        if coordinate % 2:
            for patch in range(len(plane)):
                row[patch] |= np.int32(plane[patch]) << 16
        else:
            for patch in range(len(plane)):
                row[patch] = np.int32(plane[patch]) & 0xFFFF


@compiled
def _aligned(size: int) -> NDArray[np.int32]:
    room = np.zeros(size + _CACHE_LINE // 4, np.int32)
    start = -np.int64(room.ctypes.data) % _CACHE_LINE // 4
    return room[start : start + size]
