"""The shape of a JPEG's pixels, by which a stretched crop remembers its true proportions."""

import struct

_SIGNATURE = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00"
_DENSITY = struct.Struct(">BHH")  # unit, across, down
_AT = len(_SIGNATURE) + 2  # past the version
_END = _AT + _DENSITY.size
_SCALE = 1000
_MOST_STRETCH = 16  # which bounds the memory that turning a crop takes


def pixel_aspect_of(jpeg: bytes) -> float:
    """A pixel's width over its height; 1 if the file doesn't say."""
    if not jpeg.startswith(_SIGNATURE) or len(jpeg) < _END:
        return 1.0
    _, across, down = _DENSITY.unpack_from(jpeg, _AT)
    return bounded(down / across) if across and down else 1.0


def with_pixel_aspect(jpeg: bytes, aspect: float) -> bytes:
    if not jpeg.startswith(_SIGNATURE):
        return jpeg
    return jpeg[:_AT] + _DENSITY.pack(0, _SCALE, round(_SCALE * bounded(aspect))) + jpeg[_END:]


def bounded(aspect: float) -> float:
    return min(max(aspect, 1 / _MOST_STRETCH), _MOST_STRETCH)
