"""Resizing with a triangle filter, as Pillow's BILINEAR does it, in a fraction of the time.

The arithmetic is in integers, so every processor gives the same bytes.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Picture
from teachbox.util.jit import compiled

_BITS = 8  # of a weight, so that a weighted sum of bytes fits in 16
_HALF = 1 << _BITS - 1
_HALVES = _HALF * 0x1_0001_0001  # in each of a pixel's three lanes


def resize_bilinear(
    picture: Picture, bounds: tuple[int, int, int, int], size: tuple[int, int]
) -> Picture:
    """A picture's part (left, top, right, bottom), at exactly this width and height."""
    left, top, right, bottom = bounds
    width, height = size
    rows = np.ascontiguousarray(picture).reshape(len(picture), -1)
    rows.flags.writeable = False  # or numba would compile once for each kind of array
    # One row between the two passes, seen both as 16-bit values and as overlapping 64-bit words
    # that each start at a pixel. One multiplication then weighs red, green and blue together.
    line = np.zeros((right - left) * 3 + 1, np.uint16)
    pixels = np.ndarray(right - left, np.uint64, line, strides=3 * line.itemsize)
    result = np.empty((height, width, 3), np.uint8)
    down, across = _filter(bottom - top, height), _filter(right - left, width)
    _resample(rows[top:bottom], left * 3, *down, *across, line, pixels, result.reshape(height, -1))
    return result


@lru_cache(maxsize=64)
def _filter(source: int, target: int) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]:
    """For each output, its first input and the weights from there on."""
    scale = source / target
    radius = max(scale, 1.0)
    taps = min(int(np.ceil(2 * radius)), source)
    centres = (np.arange(target) + 0.5) * scale - 0.5
    firsts = np.clip(np.floor(centres - radius) + 1, 0, source - taps)
    distances = np.abs(firsts[:, None] + np.arange(taps) - centres[:, None])
    totals = np.maximum(1 - distances / radius, 0).cumsum(axis=1)
    # Rounding the running total keeps each sum exact, so that a flat colour stays as it is.
    weights = np.diff(np.rint(totals / totals[:, -1:] * (1 << _BITS)), prepend=0)
    return firsts.astype(np.uint32), weights.astype(np.uint16)


@compiled
def _resample(
    rows: NDArray[np.uint8],
    skip: int,
    first_rows: NDArray[np.uint32],
    row_weights: NDArray[np.uint16],
    first_columns: NDArray[np.uint32],
    column_weights: NDArray[np.uint16],
    line: NDArray[np.uint16],
    pixels: NDArray[np.uint64],
    result: NDArray[np.uint8],
) -> None:
    length = len(line) - 1
    for y in range(len(first_rows)):
        line[:] = _HALF
        for tap in range(row_weights.shape[1]):
            weight = row_weights[y, tap]
            if weight:
                row = rows[first_rows[y] + tap, skip:]
                for i in range(length):
                    line[i] += weight * row[i]
        for i in range(length):
            line[i] >>= _BITS
        out = result[y]
        for x in range(len(first_columns)):
            first = np.uint64(first_columns[x])
            lanes = np.uint64(_HALVES)
            for tap in range(column_weights.shape[1]):
                lanes += pixels[first + np.uint64(tap)] * np.uint64(column_weights[x, tap])
            for channel in range(3):
                out[3 * x + channel] = np.uint8(lanes >> np.uint64(16 * channel + _BITS))
