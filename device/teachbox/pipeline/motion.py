"""Noticing that nothing has moved, for far less than the network would cost."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Picture

Blocks: TypeAlias = NDArray[np.int16]  # [row, column, channel]

_POINTS = 64  # looked at along each side
_BLOCK = 4  # points along a block's side; averaging them drowns sensor noise
_MIN_CHANGE = 8  # in a block's mean, of 255
_MAX_AGE = 0.7  # seconds; this bounds how long a change between the points can go unseen


class MotionGate:
    def __init__(self) -> None:
        self._blocks: Blocks = np.empty(0, np.int16)
        self._time = -math.inf

    def opens(self, picture: Picture, time: float) -> bool:
        """Whether this picture needs a fresh look, given the last one that got it."""
        blocks = block_sums(picture)
        still = time - self._time < _MAX_AGE and unchanged_share(blocks, self._blocks) == 1
        if not still:
            self._blocks, self._time = blocks, time
        return not still


def look_alike(one: Picture, other: Picture) -> bool:
    """Whether only noise tells two pictures apart."""
    return unchanged_share(block_sums(one), block_sums(other)) == 1


def unchanged_share(blocks: Blocks, others: Blocks) -> float:
    unchanged = np.abs(blocks - others) <= _MIN_CHANGE * _BLOCK**2
    return float(np.count_nonzero(unchanged) / unchanged.size)


def block_sums(picture: Picture) -> Blocks:
    rows, columns = (
        (np.arange(_POINTS) * 2 + 1) * side // (2 * _POINTS) for side in picture.shape[:2]
    )
    points = picture[rows].take(columns, axis=1)
    side = _POINTS // _BLOCK
    strips = points.reshape(side, _BLOCK, -1).sum(axis=1, dtype=np.int16)
    sums: Blocks = np.add.reduceat(
        strips.reshape(side, _POINTS, 3), np.arange(0, _POINTS, _BLOCK), axis=1, dtype=np.int16
    )
    return sums
