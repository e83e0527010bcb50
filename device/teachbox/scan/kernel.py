"""The scan: each class's k smallest squared distances in each segment, in one pass over the bytes.

Rows are dealt to a band's lanes in runs, so a lane stays within one class for many tiles. Its
running minima are then plain vector operations, and are handed over only when its class changes.
"""

from typing import Any

import numpy as np
from numba.core import types
from numpy.typing import NDArray

from teachbox.scan import simd
from teachbox.scan.layout import DELETED, LANES, MAX_DISTANCE
from teachbox.util.jit import compiled

_BOTH = -1  # as a mask over a pair of coordinates


def _scan_tiles(
    tiles: NDArray[np.int8],  # [tile, pair of coordinates, lane, 2]
    class_ids: NDArray[np.int32],  # [row]: its class
    first_row: int,  # added to the rows that are reported
    band_rows: int,
    slots: NDArray[np.int32],  # [class]: its place in the results, or DELETED; [-1] is DELETED too
    pairs: NDArray[np.int32],  # the query's int16 coordinates, two by two
    bounds: NDArray[np.int64],  # [segment + 1]
    first_only: int,  # a mask; were it a constant, LLVM would fold away the multiply-add
    least: NDArray[np.int32],  # [k, segment, lane]: running minima; MAX_DISTANCE before and after
    marks: NDArray[np.uint8],  # [segment, lane]: the tile in which each was met
    distances: NDArray[np.int32],  # [slot, segment, k], ascending; updated
    rows: NDArray[np.int32],  # [slot, segment]: the first row at the smallest distance; updated
) -> None:
    k, segments, _ = least.shape
    count, width = class_ids.shape[0], pairs.shape[0]

    def add_pair(sums: Any, tile: int, pair: int, mask: int) -> Any:
        at = (tile * width + pair) * 2 * LANES
        simd.prefetch(tiles, at)
        return simd.add_squares(sums, tiles, at, pairs[np.uint64(pair)], mask)

    def hand_over(segment: int, lane: int, first_in_lane: int, slot: int) -> None:
        found, held = least[0, segment, lane], distances[slot, segment, 0]
        row = first_in_lane + marks[segment, lane]
        nearer = (found < held) | ((found == held) & (row < rows[slot, segment]))
        rows[slot, segment] = row if nearer else rows[slot, segment]
        for rank in range(k):
            found, place = least[rank, segment, lane], k - 1
            if found >= distances[slot, segment, place]:
                break
            while place and found < distances[slot, segment, place - 1]:
                distances[slot, segment, place] = distances[slot, segment, place - 1]
                place -= 1
            distances[slot, segment, place] = found

    def is_wanted(start: int, stop: int) -> bool:
        for row in range(start, stop):  # noqa: SIM110 (numba has no generator expressions)
            if slots[class_ids[np.uint64(row)]] != DELETED:
                return True
        return False

    for band in range(0, count, band_rows):
        end = min(band + band_rows, count)
        if not is_wanted(band, end):
            continue
        depth = (end - band + LANES - 1) // LANES
        for step in range(depth):
            tile = band // LANES + step
            for segment in range(segments):
                start, stop = bounds[segment], bounds[segment + 1]
                sums = simd.zeros()
                if start & 1:
                    sums = add_pair(sums, tile, start >> 1, ~first_only)
                for pair in range((start + 1) >> 1, stop >> 1):
                    sums = add_pair(sums, tile, pair, _BOTH)
                if stop & 1:
                    sums = add_pair(sums, tile, stop >> 1, first_only)
                simd.mark_smaller(sums, least, marks, segment * LANES, step)
                sums = simd.keep_smaller(sums, least, segment * LANES)
                for rank in range(1, k):
                    sums = simd.keep_smaller(sums, least, (rank * segments + segment) * LANES)

            first = 0  # of the lanes that hand over together
            for lane in range((end - band - step + depth - 1) // depth):
                row = band + lane * depth + step
                class_id = class_ids[row]
                if step + 1 < depth:
                    first = lane
                    if row + 1 < count and class_ids[row + 1] == class_id:
                        continue
                elif k == 1 and row + depth < end and class_ids[row + depth] == class_id:
                    continue  # as the band ends, a class's lanes send only their best
                for segment in range(segments if slots[class_id] != DELETED else 0):
                    best = lane
                    if first < lane:
                        best = simd.first_smallest(least, segment * LANES, first, lane + 1)
                    hand_over(segment, best, first_row + band + best * depth, slots[class_id])
                for rank in range(k):
                    for segment in range(segments):
                        least[rank, segment, lane] = MAX_DISTANCE
                first = lane + 1
        least.fill(MAX_DISTANCE)


def _array(kind: Any, axes: int, *, readonly: bool = False) -> Any:
    return types.Array(kind, axes, "C", readonly)


# One signature for mapped and fresh arrays alike, so that nothing is compiled in mid-stream.
scan_tiles: Any = compiled(_scan_tiles)
scan_tiles.compile(
    (
        _array(types.int8, 4, readonly=True),
        _array(types.int32, 1, readonly=True),
        types.int64,
        types.int64,
        _array(types.int32, 1),
        _array(types.int32, 1),
        _array(types.int64, 1),
        types.int64,
        _array(types.int32, 3),
        _array(types.uint8, 2),
        _array(types.int32, 3),
        _array(types.int32, 2),
    )
)
scan_tiles.disable_compile()
