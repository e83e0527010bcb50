"""A numba type that keeps one int32 for each example of a tile in vector registers.

Left to itself, the compiler keeps such sums in memory and multiplies at 32 bits. These operations
are plain LLVM vector arithmetic, which runs anywhere. Arrays must be contiguous, and are indexed
as if flat, unchecked.
"""

import platform
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.datamodel.registry import register_default
from numba.core.extending import intrinsic

from teachbox.scan.layout import LANES, MAX_DISTANCE

NEON = platform.machine().lower() in ("aarch64", "arm64")

_I8, _I16, _I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_SUMS = ir.VectorType(_I32, LANES)
_CACHE_LINE = 64
_PREFETCH_BYTES = 14_336  # measured on x86-64; 4,096 leaves memory idle a fifth of the time


class _Lanes(types.Type):
    pass


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        models.PrimitiveModel.__init__(self, manager, lanes, _SUMS)  # type: ignore[no-untyped-call]


register_default(_Lanes)(_LanesModel)
_lanes = _Lanes("lanes")


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from compiled code; an array arrives as a pointer."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            given = cgutils.unpack_tuple(builder, packed[0])  # type: ignore[no-untyped-call]
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args[0], given, strict=True)
            ]
            return emit(builder, *values) or context.get_dummy_value()

        def declare(_: Any, *kinds: Any) -> Any:
            packed = types.StarArgTuple.from_types(kinds)  # type: ignore[no-untyped-call]
            return result(packed), generate

        return intrinsic(declare)

    return define


def _address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    places = list(places)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(places))(places))


def _repeat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _I32(0))
    return _pick(builder, single, [0] * LANES)


@_operation(_lanes)
def zeros(builder: Any) -> Any:
    return _SUMS(None)


@_operation(_lanes)
def add_squares(builder: Any, sums: Any, codes: Any, index: Any, pair: Any, mask: Any) -> Any:
    """Add each example's squared distance from the query in two coordinates.

    `pair` is the query's two int16 as one int32, and `mask` is laid over them in the same way.
    """
    stored = builder.load(_address(builder, codes, index, ir.VectorType(_I8, 2 * LANES)), align=1)
    squares = _squares_apart if NEON else _squares_together
    first, second = squares(builder, stored, builder.trunc(pair, _I32), builder.trunc(mask, _I32))
    return builder.add(sums, builder.add(first, second))


def _squares_together(builder: Any, stored: Any, pair: Any, mask: Any) -> list[Any]:
    """The shape that becomes x86's multiply-add of neighbours: pmaddwd, or vpdpwssd."""
    halves, wide = ir.VectorType(_I16, 2 * LANES), ir.VectorType(_I32, 2 * LANES)
    query, kept = (builder.bitcast(_repeat(builder, value), halves) for value in (pair, mask))
    gaps = builder.sext(builder.and_(builder.sub(builder.sext(stored, halves), query), kept), wide)
    squares = builder.mul(gaps, gaps)
    return [_pick(builder, squares, range(half, 2 * LANES, 2)) for half in (0, 1)]


def _squares_apart(builder: Any, stored: Any, pair: Any, mask: Any) -> Iterator[Any]:
    """The same sums in the shape that becomes ARM's unzipping load and smlal."""
    for half in 0, 1:
        values = _pick(builder, stored, range(half, 2 * LANES, 2))
        query, kept = (
            _repeat(builder, builder.trunc(builder.lshr(value, _I32(16 * half)), _I16))
            for value in (pair, mask)
        )
        gaps = builder.sext(
            builder.and_(builder.sub(builder.sext(values, query.type), query), kept), _SUMS
        )
        yield builder.mul(gaps, gaps)


@_operation(_lanes)
def add_products(builder: Any, sums: Any, values: Any, index: Any, pair: Any) -> Any:
    """Add each lane's dot product with `pair` in two coordinates. An int32 holds two int16."""
    halves, wide = ir.VectorType(_I16, 2 * LANES), ir.VectorType(_I32, 2 * LANES)
    own = builder.load(_address(builder, values, index, halves), align=4)
    other = builder.bitcast(_repeat(builder, builder.trunc(pair, _I32)), halves)
    products = builder.mul(builder.sext(own, wide), builder.sext(other, wide))
    first, second = (_pick(builder, products, range(half, 2 * LANES, 2)) for half in (0, 1))
    return builder.add(sums, builder.add(first, second))


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.icmp_signed(">", one, other), one, other)


larger = _operation(_lanes)(_larger)


@_operation(types.void)
def keep_larger(builder: Any, sums: Any, most: Any, index: Any) -> None:
    address = _address(builder, most, index, _SUMS)
    builder.store(_larger(builder, sums, builder.load(address, align=4)), address, align=4)


@_operation(types.int32)
def largest(builder: Any, sums: Any) -> Any:
    kind = ir.FunctionType(_I32, [_SUMS])
    reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.smax.v{LANES}i32", (), kind)
    return builder.call(reduce, [sums])


@_operation(types.void)
def prefetch(builder: Any, codes: Any, index: Any) -> None:
    """Ask for a pair of coordinates well ahead, so that memory stays busy between segments."""
    kind = ir.FunctionType(ir.VoidType(), [codes.type, _I32, _I32, _I32])
    fetch = builder.module.declare_intrinsic("llvm.prefetch", [codes.type], kind)
    for line in range(0, 2 * LANES, _CACHE_LINE):
        ahead = builder.gep(codes, [builder.add(index, index.type(_PREFETCH_BYTES + line))])
        builder.call(fetch, [ahead, _I32(0), _I32(3), _I32(1)])  # to read, into L1, as data


@_operation(_lanes)
def keep_smaller(builder: Any, sums: Any, least: Any, index: Any) -> Any:
    """Leave the smaller of each lane's two values in `least`, and return the larger."""
    address = _address(builder, least, index, _SUMS)
    held = builder.load(address, align=4)
    smaller = builder.icmp_signed("<", sums, held)
    builder.store(builder.select(smaller, sums, held), address, align=4)
    return builder.select(smaller, held, sums)


@_operation(types.int64)
def first_smallest(builder: Any, least: Any, index: Any, start: Any, stop: Any) -> Any:
    """Of the lanes from `start` to before `stop`, the first that holds their smallest value."""
    held = builder.load(_address(builder, least, index, _SUMS), align=4)
    numbers = _SUMS(list(range(LANES)))
    low, high = (_repeat(builder, builder.trunc(end, _I32)) for end in (start, stop))
    inside = builder.and_(
        builder.icmp_signed(">=", numbers, low), builder.icmp_signed("<", numbers, high)
    )
    kind = ir.FunctionType(_I32, [_SUMS])
    reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.smin.v{LANES}i32", (), kind)
    smallest = builder.call(reduce, [builder.select(inside, held, _SUMS([MAX_DISTANCE] * LANES))])
    holders = builder.and_(inside, builder.icmp_signed("==", held, _repeat(builder, smallest)))
    return builder.cttz(builder.bitcast(holders, ir.IntType(LANES)), cgutils.true_bit)


@_operation(types.void)
def mark_smaller(builder: Any, sums: Any, least: Any, marks: Any, index: Any, mark: Any) -> None:
    """Set the byte in `marks` of each lane whose value is smaller than that in `least`."""
    held = builder.load(_address(builder, least, index, _SUMS), align=4)
    address = _address(builder, marks, index, ir.VectorType(_I8, LANES))
    new, old = _repeat(builder, builder.trunc(mark, _I8)), builder.load(address, align=1)
    builder.store(builder.select(builder.icmp_signed("<", sums, held), new, old), address, align=1)
