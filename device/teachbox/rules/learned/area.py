"""Where in the picture a class was found."""

import numpy as np
from numpy.typing import NDArray

from teachbox.core.prediction import Area
from teachbox.util.jit import compiled

_SHARE = 0.4  # of the peak, which a patch must reach to be a part of the thing


def area_of(box: tuple[int, int, int, int], rows: int, columns: int) -> Area:
    left, top, right, bottom = box
    return Area(left / columns, top / rows, (right - left) / columns, (bottom - top) / rows)


@compiled
def box_around_peak(salience: NDArray[np.float32]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in patches: grown from the peak while that adds strong ones."""
    rows, columns = salience.shape
    top, left = divmod(salience.argmax(), columns)
    bottom, right, least = top + 1, left + 1, _SHARE * salience[top, left]
    before = 0
    while before < (bottom - top) * (right - left):
        before = (bottom - top) * (right - left)
        for row in range(max(top - 1, 0), min(bottom + 1, rows)):
            for column in range(max(left - 1, 0), min(right + 1, columns)):
                if salience[row, column] >= least:
                    top, bottom = min(top, row), max(bottom, row + 1)
                    left, right = min(left, column), max(right, column + 1)
    return int(left), int(top), int(right), int(bottom)
