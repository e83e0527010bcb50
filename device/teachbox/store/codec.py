"""Raw embeddings as the catalogue holds them."""

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import InputError

LARGEST_VALUE = 1e15  # sums of squares must stay finite in float32
_CHECKED_BYTES = 1 << 18  # at a time, since they take nine times as much meanwhile


class Codec:
    """One byte a value, with an offset and a scale for each tap; `vectors:D` stays exact."""

    def __init__(self, model: ModelIdentity) -> None:
        self._dimension = model.dimension
        self._exact = model.medium == "vector"
        self._taps = model.tap_slices
        per_tap, per_value = (len(self._taps),), (model.dimension,)
        self._record = np.dtype(
            [("values", "<f4", per_value)]
            if self._exact
            else [
                ("offset", "<f4", per_tap),
                ("scale", "<f4", per_tap),
                ("values", "u1", per_value),
            ]
        )
        self.vector_size: int = self._record.itemsize

    def encode(self, vectors: Vectors) -> bytes:
        if vectors.ndim != 2 or vectors.shape[1] != self._dimension:
            raise InputError(f"This store's vectors have {self._dimension} values each.")
        _check_values(vectors)
        records = np.empty(len(vectors), self._record)
        if self._exact:
            records["values"] = vectors
            return records.tobytes()
        for number, tap in enumerate(self._taps):
            values = vectors[:, tap]
            offset = values.min(axis=1, keepdims=True)
            scale = (values.max(axis=1, keepdims=True) - offset) / 255
            records["offset"][:, [number]] = offset
            records["scale"][:, [number]] = scale
            steps = (values - offset) / np.where(scale > 0, scale, 1)
            records["values"][:, tap] = np.rint(steps).clip(0, 255)
        return records.tobytes()

    def decode(self, codes: bytes) -> Vectors:
        """Any number of encoded vectors, joined end to end."""
        records = np.frombuffer(codes, self._record)
        vectors: Vectors = records["values"].astype(np.float32)
        if not self._exact:
            for number, tap in enumerate(self._taps):
                vectors[:, tap] *= records["scale"][:, [number]]
                vectors[:, tap] += records["offset"][:, [number]]
        return vectors

    def check(self, codes: bytes) -> None:
        """Refuse encoded vectors that would spoil every answer of a store."""
        step = self.vector_size * max(_CHECKED_BYTES // self.vector_size, 1)
        with np.errstate(all="ignore"):
            for start in range(0, len(codes), step):
                _check_values(self.decode(codes[start : start + step]))


def _check_values(vectors: Vectors) -> None:
    if not (np.abs(vectors) <= LARGEST_VALUE).all():
        raise InputError(f"A vector holds NaN or a value beyond ±{LARGEST_VALUE:g}.")
