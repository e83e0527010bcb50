"""One query against blocks of tiles, on several cores where that pays."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from teachbox.scan.layout import BAND, DELETED, LANES, MAX_DISTANCE, Block, ScanResult
from teachbox.util.parallel import core_count

_BYTES_PER_CORE = 16 << 20  # less than this is scanned before another thread has woken
_ALIGNMENT = 64
_FIRST_OF_PAIR = 0xFFFF

_helpers = ThreadPoolExecutor(thread_name_prefix="teachbox-scan")


class _Piece(NamedTuple):
    tiles: NDArray[np.int8]
    class_ids: NDArray[np.int32]
    first_row: int
    band: int


def scan(
    blocks: Sequence[Block],
    query: NDArray[np.int32],
    bounds: NDArray[np.int64],
    classes: int,
    k: int = 1,
    *,
    only: NDArray[np.intp] | None = None,
    parallel: bool = False,
) -> ScanResult:
    """With `only`, the result is for those classes, and bands without them are skipped."""
    asked = classes if only is None else len(only)
    slots = np.full(classes + 1, DELETED, np.int32)
    slots[slice(classes) if only is None else only] = np.arange(asked)

    def scan_pieces(pieces: Sequence[_Piece]) -> ScanResult:
        segments = len(bounds) - 1
        least = _aligned((k, segments, LANES), np.int32)
        marks = _aligned((segments, LANES), np.uint8)
        distances = np.empty((asked, segments, k), np.int32)
        rows = np.zeros((asked, segments), np.int32)
        least.fill(MAX_DISTANCE)
        distances.fill(MAX_DISTANCE)
        for piece in pieces:
            _kernel()(*piece, slots, query, bounds, _FIRST_OF_PAIR, least, marks, distances, rows)
        return ScanResult(distances, rows, blocks, classes)

    if 2 * len(query) < bounds[-1]:
        raise ValueError("The query is shorter than the rows.")
    pieces, first_row = [], 0
    for block in blocks:
        pieces.append(_Piece(block.tiles, block.class_ids, first_row, block.band))
        first_row += len(block.class_ids)
    if not parallel or only is not None or pieces[0].tiles.nbytes < 2 * _BYTES_PER_CORE:
        return scan_pieces(pieces)

    own, *others = _shared_out(pieces[0])
    futures = [_helpers.submit(scan_pieces, [piece]) for piece in others]
    found = scan_pieces([own, *pieces[1:]])
    for piece, future in zip(others, futures, strict=True):
        found = _merged(found, scan_pieces([piece]) if future.cancel() else future.result())
    return found


@cache
def _kernel() -> Callable[..., None]:
    from teachbox.scan.kernel import scan_tiles  # which compiles or loads it

    return cast(Callable[..., None], scan_tiles)


def _aligned(shape: tuple[int, ...], kind: type[np.integer[Any]]) -> NDArray[Any]:
    """A vector that straddles two cache lines costs twice as much to store."""
    room = np.empty(math.prod(shape) * np.dtype(kind).itemsize + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, kind, room, -room.__array_interface__["data"][0] % _ALIGNMENT)


def _shared_out(piece: _Piece) -> list[_Piece]:
    """Whole bands for each core."""
    cores = 1 if os.environ.get("OMP_NUM_THREADS") == "1" else core_count()
    tiles, class_ids, first_row, band = piece
    shares, rows = min(cores, tiles.nbytes // _BYTES_PER_CORE), len(class_ids)
    cuts = {min(rows, round(rows * share / shares / BAND) * BAND) for share in range(shares)}
    return [
        _Piece(tiles[start // LANES :], class_ids[start:stop], first_row + start, band)
        for start, stop in pairwise(sorted({*cuts, rows}))
    ]


def _merged(one: ScanResult, other: ScanResult) -> ScanResult:
    first, second = one.distances[:, :, 0], other.distances[:, :, 0]
    nearer = (second < first) | ((second == first) & (other.rows < one.rows))
    # The k smallest of two ascending lists are the minima of one and the other reversed.
    distances = np.minimum(one.distances, other.distances[:, :, ::-1])
    if distances.shape[2] > 1:
        distances.sort()
    return one._replace(distances=distances, rows=np.where(nearer, other.rows, one.rows))
