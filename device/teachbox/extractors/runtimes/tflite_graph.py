"""Rewires a TFLite file in memory, so that the tapped tensors are its outputs.

The interpreter's own way to reach inner tensors is to keep them all, which turns XNNPACK off.
LiteRT's schema module is slow to import and to repack with, so this edits the few bytes itself.
"""

import struct
from collections.abc import Sequence

from teachbox.extractors.taps import Tap

# Field numbers in TFLite's schema.fbs.
_MODEL_SUBGRAPHS = 2
_GRAPH_TENSORS, _GRAPH_OUTPUTS, _GRAPH_OPERATORS = 0, 2, 3
_TENSOR_NAME = 3
_OPERATOR_OUTPUTS = 2

_DAMAGED = "the file is cut short or damaged"


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def expose(content: bytes, taps: Sequence[Tap]) -> tuple[bytes, list[int]]:
    """The network cut off after its last tap, and the number of each tap's tensor."""
    file = _Flatbuffer(content)
    graph, *_ = file.tables(file.follow(0), _MODEL_SUBGRAPHS) or [0]
    if not graph or not (pointer := file.field(graph, _GRAPH_OUTPUTS)):
        raise ValueError(_DAMAGED)
    numbers = [_tensor_number(file, graph, tap) for tap in taps]
    makers = {
        number: position
        for position, operator in enumerate(file.tables(graph, _GRAPH_OPERATORS))
        for number in file.integers(operator, _OPERATOR_OUTPUTS)
    }
    if missing := set(numbers) - makers.keys():
        raise ValueError(f"it computes no tensor {min(missing)}")

    # Offsets only point forwards, so the new list of outputs goes at the end.
    outputs = sorted(set(numbers))
    patched = bytearray(content) + bytes(-len(content) % 4)
    struct.pack_into("<I", patched, pointer, len(patched) - pointer)
    patched += struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs)
    # Operators are listed in the order in which they run.
    needed = 1 + max(makers[number] for number in numbers)
    struct.pack_into("<I", patched, file.follow(file.field(graph, _GRAPH_OPERATORS)), needed)
    return bytes(patched), numbers


def _tensor_number(file: "_Flatbuffer", graph: int, tap: Tap) -> int:
    if tap.input_of is not None:
        raise ValueError("`input_of` is for ONNX files, so name the `tensor` instead")
    if isinstance(tap.tensor, int):
        return tap.tensor
    if tap.tensor is None:
        outputs = file.integers(graph, _GRAPH_OUTPUTS)
        if tap.output >= len(outputs):
            raise ValueError(f"it has no output {tap.output}")
        return outputs[tap.output]
    for number, tensor in enumerate(file.tables(graph, _GRAPH_TENSORS)):
        if file.text(tensor, _TENSOR_NAME) == tap.tensor.encode():
            return number
    raise ValueError(f"it computes no tensor {tap.tensor!r}")


class _Flatbuffer:
    """A table is known by its position in the bytes."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def follow(self, pointer: int) -> int:
        return pointer + self._read("<I", pointer)

    def field(self, table: int, number: int) -> int:
        """The position of a field, or 0 if the table leaves it out."""
        layout = table - self._read("<i", table)
        slot = 4 + 2 * number
        offset = self._read("<H", layout + slot) if slot < self._read("<H", layout) else 0
        return offset and table + offset

    def tables(self, table: int, number: int) -> list[int]:
        return [self.follow(item) for item in self._items(table, number, width=4)]

    def integers(self, table: int, number: int) -> list[int]:
        return [self._read("<i", item) for item in self._items(table, number, width=4)]

    def text(self, table: int, number: int) -> bytes:
        items = self._items(table, number, width=1)
        return self._content[items.start : items.stop]

    def _items(self, table: int, number: int, width: int) -> range:
        if not (pointer := self.field(table, number)):
            return range(0)
        start = self.follow(pointer) + 4
        return range(start, start + width * self._read("<I", start - 4), width)

    def _read(self, layout: str, position: int) -> int:
        if not 0 <= position <= len(self._content) - struct.calcsize(layout):
            raise ValueError(_DAMAGED)
        return int(struct.unpack_from(layout, self._content, position)[0])
