"""The shape of a picture's patches."""

from typing import NamedTuple


class Grid(NamedTuple):
    """Each patch is a unit vector. In a tap they lie plane by plane, as [depth, rows, columns]."""

    depth: int
    rows: int
    columns: int

    @property
    def patches(self) -> int:
        return self.rows * self.columns

    @property
    def size(self) -> int:
        return self.depth * self.patches
