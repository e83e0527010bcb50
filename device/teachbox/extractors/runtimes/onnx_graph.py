"""Rewires an ONNX file in memory, so that the tapped tensors are its outputs.

The `onnx` package would cost a device far more memory and start-up time than these few lines.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from teachbox.extractors.taps import Tap

# Field numbers in onnx.proto.
_MODEL_GRAPH = 7
_GRAPH_NODE, _GRAPH_INITIALIZER, _GRAPH_OUTPUT = 1, 5, 12
_NODE_INPUT, _NODE_OUTPUT, _NODE_TYPE = 1, 2, 4
_TENSOR_EXTERNAL_DATA = 13
_VALUE_NAME = 1

# Protobuf's wire types.
_VARINT, _SIZED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}

_UNREADABLE = "the file is damaged, or is neither ONNX nor TFLite"


class _Field(NamedTuple):
    number: int
    body: memoryview
    encoded: memoryview


def expose(content: bytes, taps: Sequence[Tap]) -> tuple[bytes, list[str]]:
    """The network cut off after its last tap, and the name of each tap's tensor."""
    model = list(_fields(memoryview(content)))
    graph = [
        part for field in model if field.number == _MODEL_GRAPH for part in _fields(field.body)
    ]
    nodes = [part for part in graph if part.number == _GRAPH_NODE]
    if not nodes:
        raise ValueError(_UNREADABLE)
    if any(
        _texts(part, _TENSOR_EXTERNAL_DATA) for part in graph if part.number == _GRAPH_INITIALIZER
    ):
        raise ValueError(  # no checksum would cover them
            "its weights are in a second file, so join the two with "
            'onnx.save(onnx.load("old.onnx"), "new.onnx")'
        )
    outputs = [
        name for part in graph if part.number == _GRAPH_OUTPUT for name in _texts(part, _VALUE_NAME)
    ]
    names = [_tensor_name(nodes, outputs, tap) for tap in taps]
    makers = {
        name: position for position, node in enumerate(nodes) for name in _texts(node, _NODE_OUTPUT)
    }
    if missing := set(names) - makers.keys():
        raise ValueError(f"it computes no tensor {min(missing)!r}")

    # Nodes are listed in the order in which they run. The runtime infers the outputs' types.
    needed = 1 + max(makers[name] for name in names)
    parts: list[bytes | memoryview] = [node.encoded for node in nodes[:needed]]
    parts += [part.encoded for part in graph if part.number not in (_GRAPH_NODE, _GRAPH_OUTPUT)]
    parts += [_sized(_GRAPH_OUTPUT, _sized(_VALUE_NAME, n.encode())) for n in sorted(set(names))]
    rest = [field.encoded for field in model if field.number != _MODEL_GRAPH]
    return b"".join([*rest, _header(_MODEL_GRAPH, sum(map(len, parts))), *parts]), names


def _tensor_name(nodes: Sequence[_Field], outputs: Sequence[str], tap: Tap) -> str:
    if isinstance(tap.tensor, int):
        raise ValueError(f'ONNX tensors have names, so write tensor = "{tap.tensor}" in quotes')
    if tap.tensor is not None:
        return tap.tensor
    if tap.input_of is None:
        if tap.output >= len(outputs):
            raise ValueError(f"it has no output {tap.output}")
        return outputs[tap.output]
    for node in reversed(nodes):
        if _texts(node, _NODE_TYPE) == [tap.input_of] and (inputs := _texts(node, _NODE_INPUT)):
            return inputs[0]
    raise ValueError(f"it has no {tap.input_of!r} operator")


def _texts(message: _Field, number: int) -> list[str]:
    fields = _fields(message.body)
    return [str(field.body, "utf-8", "replace") for field in fields if field.number == number]


def _fields(message: memoryview) -> Iterator[_Field]:
    start = 0
    while start < len(message):
        key, body = _read_varint(message, start)
        number, wire_type = divmod(key, 8)
        if wire_type == _SIZED:
            size, body = _read_varint(message, body)
            end = body + size
        elif wire_type == _VARINT:
            _, end = _read_varint(message, body)
        elif wire_type in _FIXED_WIDTHS:
            end = body + _FIXED_WIDTHS[wire_type]
        else:
            raise ValueError(_UNREADABLE)
        if number == 0 or end > len(message):
            raise ValueError(_UNREADABLE)
        yield _Field(number, message[body:end], message[start:end])
        start = end


def _read_varint(message: memoryview, start: int) -> tuple[int, int]:
    """The number that begins at `start`, and where it ends."""
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise ValueError(_UNREADABLE)


def _sized(number: int, body: bytes) -> bytes:
    return _header(number, len(body)) + body


def _header(number: int, size: int) -> bytes:
    return _varint(number * 8 + _SIZED) + _varint(size)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
