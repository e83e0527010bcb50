"""The first step of the learned rule: embeddings of any scale become vectors of length 1."""

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector, Vectors, signed_root, unit_length
from teachbox.errors import ModelError
from teachbox.rules.base import RuleParams


class Features:
    """A tap that is never negative is `rooted`: it gets a square root, and loses its own mean.

    The root tames its few large values. Without the mean, two vectors' product is a correlation,
    so a bland vector no longer seems like every other.
    """

    def __init__(self, params: RuleParams, rooted: NDArray[np.bool_]) -> None:
        taps = _scanned_taps(params)
        sizes = params.model.tap_sizes[: len(taps)]
        lengths = np.ones(len(sizes))
        self._dimension = self.cells_start = params.dimension
        if cells := params.tuning.cells:
            if len(sizes) < 2 or sizes[-1] % cells.depth:
                raise ModelError(
                    f"The [tuning.cells] of {params.model.name} must describe the last of several "
                    "taps, whose size is a multiple of its `depth`."
                )
            lengths[-1] = cells.weight * (len(sizes) - 1) ** 0.5
            self.cells_start -= sizes[-1]
        lengths /= np.linalg.norm(lengths)
        self._taps = list(zip(taps, rooted.tolist(), lengths.tolist(), strict=True))

    @staticmethod
    def fit(params: RuleParams, sample: Vectors) -> NDArray[np.bool_]:
        taps = (sample[:, tap] for tap in _scanned_taps(params))
        return np.array([values.shape[1] > 1 and values.min() >= 0 for values in taps])

    def __call__(self, vectors: Vector | Vectors) -> Vectors:
        features = np.empty((*vectors.shape[:-1], self._dimension), np.float32)
        for tap, rooted, length in self._taps:
            values = signed_root(vectors[..., tap]) if rooted else vectors[..., tap]
            wide = values.astype(np.float64)  # so that no square overflows
            if rooted:
                wide -= wide.sum(axis=-1, keepdims=True) / wide.shape[-1]
            features[..., tap] = length * unit_length(wide)
        return features

    def global_embedding(self, features: Vectors) -> Vectors:
        """What is seen, wherever it is: unit vectors whose product is their similarity."""
        return unit_length(features[..., : self.cells_start])


def _scanned_taps(params: RuleParams) -> list[slice]:
    return [tap for tap in params.model.tap_slices if tap.start < params.dimension]
