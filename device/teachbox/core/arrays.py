"""The arrays that pass between layers, and two ways of normalising them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Picture: TypeAlias = NDArray[np.uint8]  # [height, width, 3], RGB
FeatureMaps: TypeAlias = Sequence[NDArray[np.float32]]  # each [row, column, channel]
Sound: TypeAlias = NDArray[np.float32]  # [samples], mono, SAMPLE_RATE, within ±1
Vector: TypeAlias = NDArray[np.float32]  # [d]
Vectors: TypeAlias = NDArray[np.float32]  # [n, d]

SAMPLE_RATE = 16_000


def signed_root(values: NDArray[Any]) -> NDArray[Any]:
    """Power normalisation, which tames an embedding's few large values."""
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


def unit_length(values: NDArray[Any]) -> NDArray[Any]:
    """L2 normalisation along the last axis. Stored sound vectors depend on its rounding."""
    squares = (values[..., None, :] @ values[..., None])[..., 0]
    return np.asarray(values / np.sqrt(np.maximum(squares, np.finfo(values.dtype).tiny)))
