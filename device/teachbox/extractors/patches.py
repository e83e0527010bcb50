"""Taps that keep a feature map's places apart, each as a short unit vector."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.grid import Grid
from teachbox.errors import ModelError
from teachbox.extractors.taps import Position, Tap, Tensor

MAX_PATCHES = 1024  # in a grid; matching costs their square


class PatchTap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of a manifest's [[patches]]."""

    tensor: Position | str
    root: bool = False  # take the square root first, as suits a tensor that is never negative
    projection: str | None = None  # a .npy file of [channels + 1, depth], whose last row is added

    @property
    def tap(self) -> Tap:
        return Tap(tensor=self.tensor)


class Patcher:
    """From a tapped feature map to its patches."""

    def __init__(self, patches: PatchTap, folder: Path, *, channels_first: bool) -> None:
        self.patches, self._channels_first = patches, channels_first
        self._projection: Vectors | None = None
        self.digest: str | None = None
        if patches.projection:
            self._projection, self.digest = read_projection(folder / patches.projection)

    def grid(self, shape: Sequence[int]) -> Grid:
        """Raises ValueError for a tensor that this can't cut up."""
        channels, rows, columns = self._sides(shape)
        if rows * columns > MAX_PATCHES:
            raise ValueError(f"{rows} × {columns} patches are over the limit of {MAX_PATCHES:,}")
        if self._projection is None:
            return Grid(channels, rows, columns)
        if (taken := len(self._projection) - 1) != channels:
            raise ValueError(f"{self.patches.projection} takes {taken} channels, not {channels}")
        return Grid(self._projection.shape[1], rows, columns)

    def features(self, tensor: Tensor) -> Vectors:
        """[patch, channel], before the projection."""
        if self.patches.root:
            tensor = np.sqrt(np.maximum(tensor, 0))
        if self._channels_first:
            return tensor.reshape(tensor.shape[1], -1).T
        return tensor.reshape(-1, tensor.shape[3])

    def __call__(self, tensor: Tensor) -> Vector:
        planes = self.features(tensor).T
        if self._projection is not None:
            planes = self._projection[:-1].T @ planes + self._projection[-1, :, None]
        lengths = np.sqrt(np.einsum("dp,dp->p", planes, planes) + np.float32(1e-30))
        patches: Vector = (planes / lengths).ravel()
        return patches

    def _sides(self, shape: Sequence[int]) -> Sequence[int]:
        """Its channels, rows and columns."""
        if len(shape) != 4 or shape[0] != 1:
            raise ValueError(f"patches need a feature map, not a tensor of shape {list(shape)}")
        return shape[1:] if self._channels_first else (shape[3], *shape[1:3])


def read_projection(path: Path) -> tuple[Vectors, str]:
    try:
        content = path.read_bytes()
        matrix = np.lib.format.read_array(io.BytesIO(content)).astype(np.float32)
        if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
            raise ValueError
    except OSError as error:
        raise ModelError(f"The projection {path} can't be read: {error.strerror}.") from error
    except (ValueError, TypeError) as error:
        raise ModelError(f"The projection {path} must be a matrix, saved by numpy.save.") from error
    return matrix, hashlib.sha256(content).hexdigest()
