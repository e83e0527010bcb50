"""The tap that keeps a window's moments apart, each as a short unit vector."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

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

    stride: Annotated[int, Meta(ge=1)] = 1  # so many of the tensor's steps are averaged into one
    hidden: str | None = None  # a .npy file of the layers before the projection; see `_through`


class MomentCutter(Patcher):
    """A moment is a patch in time: all that a tensor holds at one step of its first long axis."""

    def __init__(self, moments: MomentTap, folder: Path) -> None:
        super().__init__(moments, folder, channels_first=False)
        self._stride = moments.stride
        self._hidden: Vectors | None = None
        if moments.hidden:
            self._hidden, digest = read_projection(folder / moments.hidden)
            self.digest = f"{self.digest} {digest}"
        if moments.stride > 1:
            self.digest = f"{self.digest} {moments.stride}"

    def features(self, tensor: Tensor) -> Vectors:
        tensor = np.atleast_1d(tensor.squeeze())
        channels = super().features(tensor.reshape(1, 1, len(tensor), -1))
        if len(channels) % self._stride:
            raise ValueError(f"a `stride` of {self._stride} doesn't divide {len(channels)} steps")
        channels = channels.reshape(-1, self._stride, channels.shape[1]).mean(axis=1)
        return channels if self._hidden is None else _through(self._hidden, channels)

    def _sides(self, shape: Sequence[int]) -> Sequence[int]:
        steps, channels = self.features(np.zeros(shape, np.float32)).shape
        return channels, 1, steps


def _through(layers: Vectors, channels: Vectors) -> Vectors:
    """A linear layer, then residual ones in which each moment sees one before and one after it.

    Those are 1, 2, 4, … moments away, as in WaveNet (van den Oord et al., 2016). The matrix holds
    the layers one under the other, each with its bias as its last row.
    """
    (steps, taken), width = channels.shape, layers.shape[1]
    first, rest = np.split(layers, [taken + 1])
    if len(first) <= taken or len(rest) % (3 * width + 1):
        raise ValueError(f"`hidden` has {len(layers)} rows, which don't fit {taken} channels")
    units: Vectors = channels @ first[:-1] + first[-1]
    for number, layer in enumerate(rest.reshape(-1, 3 * width + 1, width)):
        reach, seen = 2**number, np.zeros((steps, 3, width), np.float32)
        seen[:, 1] = np.maximum(units, 0)
        seen[reach:, 0], seen[:-reach, 2] = seen[:-reach, 1], seen[reach:, 1]
        units += seen.reshape(steps, -1) @ layer[:-1] + layer[-1]
    return units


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
