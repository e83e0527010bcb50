"""Picking, from all the unsure readings, a few that are worth a person's look."""

import math

from teachbox.core.arrays import Vector
from teachbox.live.events import Reading

_SURE = 0.6
_ALIKE = 0.9  # cosine
_GAP_SECONDS = 2.0  # doubles while the same doubt lasts, so that it takes few places


class Doubts:
    def __init__(self) -> None:
        self._vector: Vector | None = None
        self._picked_at = -math.inf
        self._repeats = 0  # of the present doubt

    def picks(self, reading: Reading, now: float) -> bool:
        vector = reading.sample.vector
        if vector is None or not _is_unsure(reading):
            self._repeats = 0
            return False
        if self._vector is not None and not _alike(vector, self._vector):
            self._repeats = 0
        if vector is self._vector or now < self._picked_at + _GAP_SECONDS * 2**self._repeats:
            return False
        self._vector, self._picked_at = vector, now
        self._repeats += 1
        return True


def _alike(one: Vector, other: Vector) -> bool:
    return bool(one @ other >= _ALIKE * math.sqrt((one @ one) * (other @ other)))


def _is_unsure(reading: Reading) -> bool:
    prediction = reading.prediction
    if prediction is None or prediction.faulty:
        return False
    return prediction.confidence < _SURE or (prediction.label is None and reading.label is None)
