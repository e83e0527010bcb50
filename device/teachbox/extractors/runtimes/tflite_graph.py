"""Rewires a TFLite file in memory, so that the tapped tensors are its outputs, and for speed.

The interpreter's own way to reach inner tensors is to keep them all, which turns XNNPACK off.
LiteRT's schema module is slow to import and to repack with, so this edits the few bytes itself.
"""

import struct
from collections.abc import Sequence

from teachbox.extractors.taps import Tap

# Field numbers in TFLite's schema.fbs.
_MODEL_CODES, _MODEL_SUBGRAPHS, _MODEL_BUFFERS = 1, 2, 4
_GRAPH_TENSORS, _GRAPH_INPUTS, _GRAPH_OUTPUTS, _GRAPH_OPERATORS = 0, 1, 2, 3
_TENSOR_BUFFER, _TENSOR_NAME = 2, 3
_OPERATOR_CODE, _OPERATOR_INPUTS, _OPERATOR_OUTPUTS = 0, 1, 2
_CODE_BUILTIN = _BUFFER_DATA = 0

_BYTES_THEN_PAD = [6, 114, 34]  # the operators DEQUANTIZE, QUANTIZE and PAD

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


def without_first_pad(content: bytes) -> tuple[bytes, list[tuple[int, int]] | None]:
    """The network, and the zeros that the caller must now put before and after each input axis.

    XNNPACK pads a picture pixel by pixel, which takes a tenth of MobileNet's time.
    """
    file = _Flatbuffer(content)
    model = file.follow(0)
    graph, codes = file.tables(model, _MODEL_SUBGRAPHS)[0], file.tables(model, _MODEL_CODES)
    operators = file.tables(graph, _GRAPH_OPERATORS)
    first = operators[: len(_BYTES_THEN_PAD)]
    kinds = [
        file.scalar(codes[file.scalar(op, _OPERATOR_CODE)], _CODE_BUILTIN, "b") for op in first
    ]
    if kinds != _BYTES_THEN_PAD:
        return content, None
    _, quantize, pad = first
    chain = [file.integers(op, _OPERATOR_INPUTS)[0] for op in first]
    made = [file.integers(op, _OPERATOR_OUTPUTS)[0] for op in first]
    read_later = (file.integers(op, _OPERATOR_INPUTS) for op in operators[len(first) :])
    needed = set(file.integers(graph, _GRAPH_OUTPUTS)).union(*read_later)
    sizes = file.tables(graph, _GRAPH_TENSORS)[file.integers(pad, _OPERATOR_INPUTS)[1]]
    buffer = file.tables(model, _MODEL_BUFFERS)[file.scalar(sizes, _TENSOR_BUFFER)]
    margins = file.text(buffer, _BUFFER_DATA)
    is_chain = chain == file.integers(graph, _GRAPH_INPUTS) + made[:-1]
    if not is_chain or needed.intersection(chain) or len(margins) != 4 * struct.calcsize("<2i"):
        return content, None

    patched = bytearray(content)
    outputs = file.follow(file.field(quantize, _OPERATOR_OUTPUTS))
    struct.pack_into("<i", patched, outputs + 4, made[-1])
    # The list of operators now starts one place later, where those before the PAD move to.
    pointer = file.field(graph, _GRAPH_OPERATORS)
    start = file.follow(pointer) + 4
    struct.pack_into("<I", patched, pointer, start - pointer)
    offsets = (op - (start + 4 * place) for place, op in enumerate(first[:-1], 1))
    struct.pack_into("<3I", patched, start, len(operators) - 1, *offsets)
    return bytes(patched), list(struct.iter_unpack("<2i", margins))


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

    def scalar(self, table: int, number: int, kind: str = "I") -> int:
        position = self.field(table, number)
        return position and self._read(f"<{kind}", position)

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
