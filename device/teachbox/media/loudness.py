"""How loud a sound is, as the mean square of its samples."""

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound

HOP = 256  # samples: 16 ms
_PEAK_HOPS = 4  # hops


def hop_powers(sound: Sound) -> NDArray[np.float32]:
    hops = sound[: len(sound) // HOP * HOP].reshape(-1, HOP)
    powers: NDArray[np.float32] = np.einsum("ts,ts->t", hops, hops) / np.float32(HOP)
    return powers


def peak_power(sound: Sound) -> float:
    """Of the loudest 64 ms."""
    return float(np.convolve(hop_powers(sound), np.ones(_PEAK_HOPS)).max()) / _PEAK_HOPS
