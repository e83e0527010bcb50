"""The segment file: named arrays, their table of contents, and a checksum of it all."""

import io
import math
import mmap
import os
import struct
import sys
import zlib
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from teachbox.scan.layout import BAND
from teachbox.store.clock import Change

_MAGIC = b"TBOXSEG1"
_TRAILER = struct.Struct("<I8sI")  # the size of the contents, the magic, CRC-32 of all before it
_ALIGNMENT = 64
_MAX_CONTENTS = 1 << 26
_READ_SIZE = 1 << 20

_Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 48)]


class DamagedError(Exception):
    """A file that is not a whole segment file."""


class Header(msgspec.Struct, frozen=True):
    fingerprint: str = msgspec.field(name="recipe")  # of the rule, the model and the tuning
    method: str  # learned, vote, or measured for the tabular rule
    change: Change  # the last one that it includes
    labels: list[str]
    segments: int  # those for which its terms were calibrated
    band: int = BAND  # as in Block


class _Location(msgspec.Struct, frozen=True, array_like=True):
    dtype: Annotated[str, msgspec.Meta(pattern=r"^([<|][biuf][1248]|\|S[1-9][0-9]{0,3})\Z")]
    shape: tuple[_Count, ...]
    offset: _Count

    def array(self, buffer: Any) -> NDArray[Any]:
        flat = np.frombuffer(buffer, self.dtype, math.prod(self.shape), self.offset)
        return flat.reshape(self.shape)


class _Contents(msgspec.Struct, frozen=True):
    header: Header
    places: dict[str, _Location]  # by array name


class Writer:
    """Fills a new file, or a BytesIO where there is no disk to write to."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._locations: dict[str, _Location] = {}
        self._cursors: dict[str, int] = {}
        self._end = 0

    def reserve(self, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> None:
        """Make room for an array that `append` will fill piece by piece."""
        self._locations[name] = _Location(np.dtype(dtype).str, shape, self._end)
        self._cursors[name] = self._end
        size = np.dtype(dtype).itemsize * math.prod(shape)
        self._end += -(-size // _ALIGNMENT) * _ALIGNMENT

    def append(self, name: str, piece: NDArray[Any]) -> None:
        self._file.seek(self._cursors[name])
        self._cursors[name] += self._file.write(piece.ravel().view(np.uint8).data)

    def add(self, name: str, array: NDArray[Any]) -> None:
        self.reserve(name, array.dtype, array.shape)
        self.append(name, array)

    def written(self, name: str) -> NDArray[Any]:
        """A finished array, in place. Let go of it before writing on."""
        self._file.flush()
        return self._locations[name].array(_map(self._file))

    def finish(self, header: Header) -> None:
        contents = msgspec.json.encode(_Contents(header, self._locations))
        self._file.seek(self._end)
        self._file.write(contents + _TRAILER.pack(len(contents), _MAGIC, 0)[:-4])
        checksum = _checksum(self._file, self._file.tell())
        self._file.write(checksum.to_bytes(4, "little"))
        self._file.flush()


def read(file: BinaryIO) -> tuple[Header, dict[str, NDArray[Any]]]:
    """Check the whole file and map it. The arrays outlive `file`."""
    size = file.seek(0, os.SEEK_END)
    if size < _TRAILER.size:
        raise DamagedError("it is cut short")
    file.seek(size - _TRAILER.size)
    length, magic, checksum = _TRAILER.unpack(file.read(_TRAILER.size))
    if magic != _MAGIC or length > min(_MAX_CONTENTS, size - _TRAILER.size):
        raise DamagedError("it is cut short, or no segment file")
    if _checksum(file, size - 4) != checksum:
        raise DamagedError("it fails its checksum")
    file.seek(size - _TRAILER.size - length)
    try:
        contents = msgspec.json.decode(file.read(length), type=_Contents)
        buffer = _map(file)
        return contents.header, {name: at.array(buffer) for name, at in contents.places.items()}
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise DamagedError("its table of contents makes no sense") from error


def _map(file: BinaryIO) -> Any:
    if isinstance(file, io.BytesIO):
        return file.getbuffer().toreadonly()
    if sys.platform == "win32":  # there, a purge could not delete a mapped file
        file.seek(0)
        return file.read()
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _checksum(file: BinaryIO, size: int) -> int:
    """By reading rather than mapping, so that a failing disk gives an error and not a crash."""
    file.seek(0)
    checksum = 0
    for start in range(0, size, _READ_SIZE):
        checksum = zlib.crc32(file.read(min(_READ_SIZE, size - start)), checksum)
    return checksum
