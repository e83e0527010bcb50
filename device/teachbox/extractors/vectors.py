"""The model `vectors:D`, for callers who bring their own vectors."""

import hashlib
import re

import numpy as np
from numpy.typing import ArrayLike

from teachbox.core.arrays import Vector
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning
from teachbox.errors import InputError, ModelError
from teachbox.extractors.base import Extractor
from teachbox.extractors.taps import MAX_DIMENSION

PREFIX = "vectors:"


class VectorExtractor(Extractor):
    def __init__(self, name: str) -> None:
        digits = name.removeprefix(PREFIX)
        if not re.fullmatch("[0-9]{1,9}", digits) or not 1 <= int(digits) <= MAX_DIMENSION:
            raise ModelError(
                f"The model {name!r} must give a length from 1 to {MAX_DIMENSION:,}, "
                f"as in {PREFIX}128."
            )
        name = f"{PREFIX}{int(digits)}"
        fingerprint = hashlib.sha256(name.encode()).hexdigest()
        self.identity = ModelIdentity(name, fingerprint, "vector", (int(digits),))
        self.tuning = Tuning()

    def embed(self, data: ArrayLike) -> Vector:
        length = self.identity.dimension
        try:
            data = np.asarray(data)
        except ValueError as error:
            raise InputError(f"A vector must be a flat row of {length} numbers.") from error
        if data.dtype.kind not in "biuf":
            raise InputError("A vector must hold real numbers and nothing else.")
        if data.shape != (length,):
            raise InputError(f"A vector must have {length} values, not the shape {data.shape}.")
        with np.errstate(over="ignore"):
            vector = data.astype(np.float32)
        if not np.isfinite(vector).all():
            raise InputError("A vector must not hold NaN, infinity or a value too big for float32.")
        return vector
