"""Names for the arrays that pass between layers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Picture: TypeAlias = NDArray[np.uint8]  # [height, width, 3], RGB
Sound: TypeAlias = NDArray[np.float32]  # [samples], mono, SAMPLE_RATE, within ±1
Vector: TypeAlias = NDArray[np.float32]  # [d]
Vectors: TypeAlias = NDArray[np.float32]  # [n, d]

SAMPLE_RATE = 16_000
