"""A class's prototypes, which differ in number and size, kept in one row of a fixed width."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Vector, Vectors

MOST_PROTOTYPES = 8


class Prototype(NamedTuple):
    figures: Vector
    planes: Vectors  # [depth, step]


class PrototypeLayout(NamedTuple):
    """The row is each prototype's length, then each one's figures and planes."""

    figures: int
    depth: int
    steps: int  # of all prototypes together

    @property
    def width(self) -> int:
        return MOST_PROTOTYPES * (1 + self.figures) + self.depth * self.steps

    def pack(self, prototypes: Iterable[Prototype]) -> Vector:
        """As many of the first as there is room for."""
        row, start, steps = np.zeros(self.width, np.float32), MOST_PROTOTYPES, 0
        for number, (figures, planes) in zip(range(MOST_PROTOTYPES), prototypes, strict=False):
            if (steps := steps + planes.shape[1]) > self.steps:
                break
            values = np.concatenate([figures, planes.ravel()])
            row[number], row[start : start + len(values)] = planes.shape[1], values
            start += len(values)
        return row

    def unpack(self, row: Vector) -> Iterator[Prototype]:
        start = MOST_PROTOTYPES
        for length in filter(None, map(int, row[:MOST_PROTOTYPES].tolist())):
            middle, stop = start + self.figures, start + self.figures + self.depth * length
            # Copies, since a kernel would be compiled once more for a mapped file's arrays.
            values = row[start:stop].copy()
            yield Prototype(values[: middle - start], values[middle - start :].reshape(-1, length))
            start = stop
