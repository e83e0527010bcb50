"""Noticing that nothing has moved, for far less than the network would cost."""

import math

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Picture

_POINTS = 64  # looked at along each side
_BLOCK = 4  # points along a block's side; averaging them drowns sensor noise
_MIN_CHANGE = 8  # in a block's mean, of 255
_MAX_AGE = 0.7  # seconds; this bounds how long a change between the points can go unseen


class MotionGate:
    def __init__(self) -> None:
        self._blocks: NDArray[np.int16] = np.empty(0, np.int16)
        self._time = -math.inf

    def opens(self, picture: Picture, time: float) -> bool:
        """Whether this picture needs a fresh look, given the last one that got it."""
        blocks = _block_sums(picture)
        still = time - self._time < _MAX_AGE and _match(blocks, self._blocks)
        if not still:
            self._blocks, self._time = blocks, time
        return not still


def look_alike(one: Picture, other: Picture) -> bool:
    """Whether only noise tells two pictures apart."""
    return _match(_block_sums(one), _block_sums(other))


def _match(blocks: NDArray[np.int16], others: NDArray[np.int16]) -> bool:
    return bool(np.abs(blocks - others).max() <= _MIN_CHANGE * _BLOCK**2)


def _block_sums(picture: Picture) -> NDArray[np.int16]:
    rows, columns = (
        (np.arange(_POINTS) * 2 + 1) * side // (2 * _POINTS) for side in picture.shape[:2]
    )
    points = picture[rows].take(columns, axis=1)
    side = _POINTS // _BLOCK
    strips = points.reshape(side, _BLOCK, -1).sum(axis=1, dtype=np.int16)
    sums: NDArray[np.int16] = np.add.reduceat(
        strips.reshape(side, _POINTS, 3), np.arange(0, _POINTS, _BLOCK), axis=1, dtype=np.int16
    )
    return sums
