"""Any number of channels to one, without losing what a listener would hear."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound

_LOUDEST = 2.0**31  # float files may be scaled like integers; level makes no difference to a model
_OPPOSED = -0.5  # a correlation at which two channels of one level lose 6 dB in their mean


class Mixer:
    """Takes one unbroken sound, a block at a time.

    It runs even in silence, so it passes over the samples as seldom as it can.
    """

    def __init__(self) -> None:
        self._signs: list[int] = []  # kept between blocks, since each change is a click

    def __call__(self, samples: NDArray[Any]) -> Sound:
        """The mean of the channels that carry anything, as an I²S microphone fills only one."""
        channels, scale = _as_floats(samples)
        if len(self._signs) != (count := samples.shape[1]):
            self._signs = [1] * count
        if count > 1 and len(samples):
            products = (channels.T @ channels).tolist()
            self._turn_over(products, (np.ones(len(samples)) @ channels).tolist(), len(samples))
            scale /= sum(row[number] > 0 for number, row in enumerate(products)) or 1
        mono: Sound = (channels @ [scale * sign for sign in self._signs]).astype(np.float32)
        return mono

    def _turn_over(self, products: list[list[float]], sums: list[float], length: int) -> None:
        """Each channel that would cancel the loudest, as half of a balanced cable does."""
        powers = [max(products[n][n] - total**2 / length, 0) for n, total in enumerate(sums)]
        loudest = powers.index(max(powers))
        for number, power in enumerate(powers):
            covariance = products[loudest][number] - sums[loudest] * sums[number] / length
            agreement = covariance * self._signs[number] * self._signs[loudest]
            if agreement < _OPPOSED * math.sqrt(power * powers[loudest]) < 0:
                self._signs[number] *= -1


def _as_floats(samples: NDArray[Any]) -> tuple[NDArray[np.float64], float]:
    """And the factor that takes them to ±1."""
    channels = samples.astype(np.float64)
    if samples.dtype.kind == "f":
        return np.nan_to_num(channels, copy=False, posinf=0, neginf=0).clip(-_LOUDEST, _LOUDEST), 1
    half = 2.0 ** (8 * samples.itemsize - 1)
    return channels - half if samples.dtype.kind == "u" else channels, 1 / half
