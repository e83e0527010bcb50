"""What the two inference runtimes have in common."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

from teachbox.extractors.taps import Tensor

# From the network's input to one tensor for each tap. Thread-safe.
Inference: TypeAlias = Callable[[NDArray[Any]], Sequence[Tensor]]


def input_shape(declared: Sequence[int | None], given: Sequence[int]) -> tuple[int, ...]:
    """The shape in which to feed an array, where None stands for an axis of any length.

    Axes of length 1 may come or go. Any other reshaping would scramble the input unnoticed.
    """
    if len(declared) == len(given) and all(
        wanted in (None, length) for wanted, length in zip(declared, given, strict=True)
    ):
        return tuple(given)
    lengths = [length for length in given if length != 1]
    shape = [
        lengths.pop() if lengths and wanted in (None, lengths[-1]) else 1
        for wanted in reversed(declared)
    ][::-1]
    if lengths or any(
        wanted not in (None, got) for wanted, got in zip(declared, shape, strict=True)
    ):
        wanted_text = ", ".join(str(wanted or "any") for wanted in declared)
        raise ValueError(f"it takes the shape [{wanted_text}], but [input] gives {list(given)}")
    return tuple(shape)
