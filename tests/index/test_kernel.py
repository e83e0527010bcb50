import numba
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from teachbox.scan import scanning, simd
from teachbox.scan.layout import (
    BAND,
    DELETED,
    MAX_DISTANCE,
    Block,
    levels,
    pack,
    segment_bounds,
    to_query,
    unpack,
)
from teachbox.scan.scanning import scan

CLASSES = 5


def block_of(codes, class_ids, band=BAND):
    tiles = np.stack(list(pack(np.array_split(codes, 3), *codes.shape, band)))
    return Block(tiles, None, class_ids.astype(np.int32), None, None, None, band)


def reference(codes, class_ids, query, bounds, k):
    squares = np.add.reduceat(np.square(codes.astype(np.int64) - query), bounds[:-1], axis=1)
    distances = np.full((CLASSES, len(bounds) - 1, k), MAX_DISTANCE)
    rows = np.zeros(distances.shape[:2], int)
    for class_id in set(class_ids) - {DELETED}:
        members = np.flatnonzero(class_ids == class_id)
        distances[class_id, :, : len(members)] = np.sort(squares[members], axis=0)[:k].T
        rows[class_id] = members[squares[members].argmin(axis=0)]
    return distances, rows


def check(
    seed, sizes, dimension, segments, k, reach, in_order, parallel=False, band=BAND, only=None
):
    random = np.random.default_rng(seed)
    codes = random.integers(-reach, reach + 1, (sum(sizes), dimension)).astype(np.int8)
    class_ids = random.integers(DELETED, CLASSES, len(codes))
    if in_order:
        class_ids.sort()
    query = random.integers(-2 * reach, 2 * reach + 1, dimension)
    bounds = segment_bounds(dimension, min(segments, dimension))
    cuts = np.cumsum(sizes)[:-1]
    blocks = list(
        map(block_of, np.split(codes, cuts), np.split(class_ids, cuts), [band, BAND, BAND])
    )

    found = scan(blocks, to_query(query), bounds, CLASSES, k, only=only, parallel=parallel)

    distances, rows = reference(codes, class_ids, query, bounds, k)
    np.testing.assert_array_equal(found.distances, distances if only is None else distances[only])
    np.testing.assert_array_equal(found.rows, rows if only is None else rows[only])


@given(
    seed=st.integers(0, 1000),
    sizes=st.lists(st.integers(1, 400), min_size=1, max_size=3),
    dimension=st.integers(1, 70),
    segments=st.integers(1, 70),
    k=st.integers(1, 9),
    reach=st.sampled_from([1, 127]),  # 1 makes ties everywhere
    in_order=st.booleans(),
)
@example(0, [2 * BAND + 65, 3], 7, 3, 2, 127, True)
@example(0, [BAND], 1, 1, 1, 1, True)
def test_the_kernel_equals_numpy(seed, sizes, dimension, segments, k, reach, in_order):
    check(seed, sizes, dimension, segments, k, reach, in_order)


@given(
    seed=st.integers(0, 1000),
    sizes=st.lists(st.integers(1, 900), min_size=1, max_size=3),
    k=st.integers(1, 3),
    reach=st.sampled_from([1, 127]),
    in_order=st.booleans(),
    band=st.sampled_from([64, 256, BAND]),
    only=st.sets(st.integers(0, CLASSES - 1), min_size=1),
)
def test_a_scan_of_some_classes_finds_the_same_of_them(seed, sizes, k, reach, in_order, band, only):
    check(seed, sizes, 9, 4, k, reach, in_order, band=band, only=np.array(sorted(only)))


@pytest.mark.parametrize(("rows", "band"), [(1, 64), (200, 64), (700, 256), (700, BAND)])
def test_rows_unpack_as_they_were_packed(rows, band):
    codes = np.random.default_rng(0).integers(-127, 128, (rows, 7), np.int8)
    unpacked = unpack(block_of(codes, np.zeros(rows), band), np.arange(rows))
    np.testing.assert_array_equal(unpacked[:, :7], codes)


def test_every_number_of_segments():
    for segments in range(1, 38):
        check(segments, [150], 37, segments, 1, 127, in_order=True)


@pytest.mark.parametrize(("k", "reach"), [(1, 127), (1, 1), (4, 127)])
def test_several_cores_find_the_same(monkeypatch, k, reach):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(scanning, "core_count", lambda: 4)
    monkeypatch.setattr(scanning, "_BYTES_PER_CORE", 1)
    for rows in 10, 3 * BAND - 100:
        check(0, [rows, 20], 9, 4, k, reach, in_order=False, parallel=True)


@pytest.mark.parametrize("dimension", [14_000, 15_000, 100_000])
def test_the_farthest_query_does_not_overflow(dimension):
    limit = levels(dimension)
    block = block_of(np.full((1, dimension), -limit, np.int8), np.zeros(1))
    found = scan([block], to_query(np.full(dimension, 1e30)), segment_bounds(dimension, 1), 1)
    assert found.distances.item() == dimension * (3 * limit) ** 2 < MAX_DISTANCE


@pytest.mark.parametrize("neon", [False, True])
def test_both_processors_shapes_give_the_same_sums(monkeypatch, neon):
    monkeypatch.setattr(simd, "NEON", neon)

    @numba.njit
    def squares(codes, pair, mask, out):
        simd.keep_smaller(simd.add_squares(simd.zeros(), codes, 0, pair, mask), out, 0)

    codes = np.random.default_rng(0).integers(-127, 128, (64, 2)).astype(np.int8)
    query = np.array([-254, 200])
    for mask, kept in (-1, [1, 1]), (0xFFFF, [1, 0]), (~0xFFFF, [0, 1]):
        out = np.full(64, MAX_DISTANCE, np.int32)
        squares(codes, to_query(query)[0], mask, out)
        np.testing.assert_array_equal(out, np.square(codes - query) @ kept)
