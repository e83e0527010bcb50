"""Taps: the tensors of a network that make up the embedding, and how each is pooled."""

import itertools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector

MAX_DIMENSION = 65_536

Tensor: TypeAlias = NDArray[np.float32]
Position: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]

_REDUCERS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "max": np.max,
    "deviation": np.std,
    "swing": lambda tensor, axis: tensor.max(axis) - tensor.mean(axis),
}


class Tap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One of a manifest's [[taps]]. With no keys it is the network's first output, whole."""

    output: Position = 0  # a position among the graph's outputs
    tensor: Position | str | None = None  # any tensor by name, or in TFLite by number
    input_of: str | None = None  # in ONNX, what feeds the last operator of this type
    pool: Literal["mean", "max", "deviation", "swing"] | None = None
    axes: tuple[Position, ...] = ()  # to pool over; the batch is axis 0
    grid: tuple[Annotated[int, msgspec.Meta(ge=1, le=32)], ...] = ()  # cells along each of `axes`

    def __post_init__(self) -> None:
        if (self.output != 0) + (self.tensor is not None) + (self.input_of is not None) > 1:
            raise ValueError("Give only one of `output`, `tensor` and `input_of`")
        if bool(self.pool) != bool(self.axes):
            raise ValueError("`pool` and `axes` go together")
        if len(set(self.axes)) < len(self.axes):
            raise ValueError("`axes` names an axis twice")
        if self.grid and len(self.grid) != len(self.axes):
            raise ValueError("`grid` needs one number for each of `axes`")

    def pooler(self, shape: Sequence[int]) -> Callable[[Tensor], Vector]:
        """The function from a tensor of this shape to the tap's values, cell after cell."""
        if self.pool is None:
            return np.ravel
        if max(self.axes) >= len(shape):
            raise ValueError(f"a tensor of shape {list(shape)} has no axis {max(self.axes)}")
        counts = dict(zip(self.axes, self.grid, strict=False))
        spans = [_spans(length, counts.get(axis, 1)) for axis, length in enumerate(shape)]
        cells = list(itertools.product(*spans))
        reduce = _REDUCERS[self.pool]
        return lambda tensor: np.concatenate(
            [reduce(tensor[cell], axis=self.axes) for cell in cells], axis=None
        )


def _spans(length: int, count: int) -> list[slice]:
    """Cover an axis evenly. Neighbours share a position when `count` does not divide it."""
    if count > length:
        raise ValueError(f"an axis of length {length} can't be cut into {count} cells")
    return [slice(n * length // count, -(-(n + 1) * length // count)) for n in range(count)]
