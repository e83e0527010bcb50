"""The tap that keeps a window's moments apart, each as a short unit vector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Vectors
from teachbox.core.course import MOMENTS_SECONDS
from teachbox.core.grid import Grid
from teachbox.errors import ModelError
from teachbox.extractors.patches import Patcher, PatchTap, read_projection
from teachbox.extractors.taps import Tensor

_FRAME = SAMPLE_RATE // 100  # samples; the usual hop of a spectrogram
_SHORTEST, _LONGEST = _FRAME, 10 * _FRAME  # of a moment


class MomentTap(PatchTap, frozen=True, forbid_unknown_fields=True):
    """A manifest's [moments]."""

    # A .npy file of [channels + 1, units]. The projection takes the channels, then these units.
    hidden: str | None = None


class MomentCutter(Patcher):
    """A moment is a patch in time: all that a tensor holds at one step of its first long axis."""

    def __init__(self, moments: MomentTap, folder: Path) -> None:
        super().__init__(moments, folder, channels_first=False)
        self._hidden: Vectors | None = None
        if moments.hidden:
            self._hidden, digest = read_projection(folder / moments.hidden)
            self.digest = f"{self.digest} {digest}"

    def features(self, tensor: Tensor) -> Vectors:
        tensor = np.atleast_1d(tensor.squeeze())
        channels = super().features(tensor.reshape(1, 1, len(tensor), -1))
        if self._hidden is None:
            return channels
        units = np.maximum(channels @ self._hidden[:-1] + self._hidden[-1], 0)
        return np.concatenate([channels, units], axis=1)

    def _sides(self, shape: Sequence[int]) -> Sequence[int]:
        steps, channels = self.features(np.zeros(shape, np.float32)).shape
        return channels, 1, steps


def moment_samples(window: int, moments: int) -> int:
    """From one moment to the next. A window has some samples to spare at its end."""
    return round(window / moments / _FRAME) * _FRAME


def course_grid(name: str, window: int, moments: Grid) -> Grid:
    """From one window's moments to those of a course."""
    step = moment_samples(window, moments.columns)
    if not _SHORTEST <= step <= _LONGEST:
        raise ModelError(
            f"The model {name} gives {moments.columns} moments a window, "
            "but each must last from 10 to 100 ms."
        )
    return Grid(moments.depth + 1, 1, round(MOMENTS_SECONDS * SAMPLE_RATE / step))
