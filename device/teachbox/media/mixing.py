"""Any number of channels to one, without losing what a listener would hear."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound

_LOUDEST = 2.0**31  # float files may be scaled like integers; level makes no difference to a model
_OPPOSED = -0.5  # a correlation at which two channels of one level lose 6 dB in their mean


class Mixer:
    """Takes one unbroken sound, a block at a time."""

    def __init__(self) -> None:
        self._signs = np.ones(0, np.float32)  # kept between blocks, since each change is a click

    def __call__(self, samples: NDArray[Any]) -> Sound:
        """The mean of the channels that carry anything, as an I²S microphone fills only one."""
        channels = _as_floats(samples)
        if len(channels) > 1 and len(samples):
            channels *= self._polarities(channels)[:, None]
        used = max(1, int(channels.any(axis=1).sum()))
        mono: Sound = channels.sum(axis=0) / np.float32(used)
        return mono

    def _polarities(self, channels: NDArray[np.float32]) -> NDArray[np.float32]:
        """-1 for a channel that would cancel the loudest, as half of a balanced cable does."""
        if len(self._signs) != len(channels):
            self._signs = np.ones(len(channels), np.float32)
        centred = channels - channels.mean(axis=1, keepdims=True)
        levels = np.linalg.norm(centred, axis=1)
        loudest = levels.argmax()
        agreement = np.einsum("ct,t->c", centred, centred[loudest]) * self._signs
        self._signs[agreement * self._signs[loudest] < _OPPOSED * levels * levels[loudest]] *= -1
        return self._signs


def _as_floats(samples: NDArray[Any]) -> NDArray[np.float32]:
    """From [time, channel] to [channel, time]."""
    if samples.dtype.kind == "f":
        finite = np.nan_to_num(samples.T, posinf=0, neginf=0).clip(-_LOUDEST, _LOUDEST)
        return np.array(finite, np.float32, order="C")
    half = 2.0 ** (8 * samples.itemsize - 1)
    channels = samples.T.astype(np.float32, order="C") / np.float32(half)
    channels -= samples.dtype.kind == "u"
    return channels
