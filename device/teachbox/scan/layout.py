"""Rows of one byte a coordinate, laid out for the kernel."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LANES = 64  # rows in a tile
BAND = 128 * LANES  # the most rows that are dealt to the lanes together; a step must fit a byte
MAX_DISTANCE = 2**31 - 1  # the distance of a neighbour that does not exist
DELETED = -1  # the class id of a row that no longer counts
UNIT = 127  # byte steps in the length of a patch


def levels(dimension: int) -> int:
    """The largest stored value; a query may reach twice that. No sum can overflow 32 bits."""
    return min(127, math.isqrt((MAX_DISTANCE - 1) // dimension) // 3)


def to_bytes(values: NDArray[Any], limit: int) -> NDArray[np.int8]:
    codes: NDArray[np.int8] = np.rint(values.clip(-limit, limit)).astype(np.int8)
    return codes


def to_query(values: NDArray[Any]) -> NDArray[np.int32]:
    """Coordinates in byte steps, as the pairs that the kernel takes."""
    dimension = len(values)
    limit = 2 * levels(dimension)
    query = np.zeros(dimension + dimension % 2, np.int16)
    query[:dimension] = np.rint(np.minimum(np.maximum(values, -limit), limit))
    return query.view(np.int32)


def segment_bounds(dimension: int, segments: int) -> NDArray[np.int64]:
    """Segment lengths differ by at most one."""
    return np.arange(segments + 1, dtype=np.int64) * dimension // segments


def tiles_shape(rows: int, dimension: int) -> tuple[int, ...]:
    return (-(-rows // LANES), -(-dimension // 2), LANES, 2)


def pack(
    codes: Iterable[NDArray[np.int8]], rows: int, dimension: int, band: int = BAND
) -> Iterator[NDArray[np.int8]]:
    """Turn that many rows, arriving in batches of any size, into tiles."""
    batches = iter(codes)
    waiting = np.empty((0, dimension), np.int8)
    deepest, pairs, _, _ = tiles_shape(min(band, rows), dimension)
    by_row = np.zeros((LANES * deepest, 2 * pairs), np.int8)
    for first in range(0, rows, band):
        size, filled = min(band, rows - first), 0
        while filled < size:
            if not len(waiting):
                waiting = next(batches)
            taken, waiting = waiting[: size - filled], waiting[size - filled :]
            by_row[filled : filled + len(taken), :dimension] = taken
            filled += len(taken)
        by_row[size:] = 0
        depth = -(-size // LANES)
        by_lane = by_row[: LANES * depth].view(np.int16).reshape(LANES, depth, pairs)
        for step in range(depth):
            yield np.ascontiguousarray(by_lane[:, step].T).view(np.int8).reshape(pairs, LANES, 2)


@dataclass(frozen=True, slots=True)
class Block:
    """Rows that were encoded together: those of a segment file, or of one incremental update."""

    tiles: NDArray[np.int8]
    aux_codes: NDArray[np.int8]  # [row, any width]: whatever else the rule keeps of each
    class_ids: NDArray[np.int32]  # [row]: its class, or DELETED
    numbers: NDArray[np.int64]  # [row]: its example in the catalogue
    names: NDArray[np.bytes_]  # [row, 2]: that example's id and take
    views: NDArray[np.uint16]  # [row, 2]: which of that example's vectors it is, and of how many
    band: int = BAND  # rows; a divisor of BAND. A scan of some classes reads or skips a band whole


def unpack(block: Block, rows: NDArray[np.intp]) -> NDArray[np.int8]:
    """Those rows' coordinates, with the zero that pads an odd number of them."""
    first = rows - rows % block.band
    depths = -(-np.minimum(block.band, len(block.class_ids) - first) // LANES)
    lanes, steps = np.divmod(rows - first, depths)
    pairs = block.tiles.view(np.int16)[first // LANES + steps, :, lanes, 0]
    return np.ascontiguousarray(pairs).view(np.int8)


class ScanResult(NamedTuple):
    """What one scan finds, of the classes that it was asked for."""

    distances: NDArray[np.int32]  # [class, segment, k]: squared, ascending; MAX_DISTANCE pads
    rows: NDArray[np.int32]  # [class, segment]: the nearest row, counted through the blocks
    blocks: Sequence[Block]
    classes: int  # how many there are, asked for or not

    def gather(self, column: str, rows: NDArray[np.int32]) -> NDArray[Any]:
        """One of Block's arrays at these rows."""
        gathered: NDArray[Any] = getattr(self.blocks[0], column).take(rows, axis=0, mode="clip")
        for earlier, block in pairwise(self.blocks):
            rows = rows - len(earlier.class_ids)
            if (later := rows >= 0).any():
                gathered[later] = getattr(block, column).take(rows[later], axis=0, mode="clip")
        return gathered
