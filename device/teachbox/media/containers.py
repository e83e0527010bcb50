"""Video and sound files, as packets from FFmpeg."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import av
from av.container import InputContainer
from av.stream import Stream

from teachbox.errors import InputError
from teachbox.media.kinds import HEAD_BYTES, why_unreadable
from teachbox.media.memory import MAX_PACKET_BYTES, MEGABYTE

Packet: TypeAlias = "av.Packet[Any]"
Options: TypeAlias = dict[str, Any]  # FFmpeg's, by name

# No playlists: one that is named like a video could send FFmpeg to other files or hosts.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,av1,avi,caf,dhav,dsf,dts,dv,eac3,flac,flv,h264,hevc,ivf,"
    "jpeg_pipe,m4v,matroska,mjpeg,mov,mp3,mpc,mpc8,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nistsphere,"
    "nut,obu,ogg,rm,tak,tta,voc,w64,wav,wv,yuv4mpegpipe"
)

_WANTED = {
    "video": ("a picture or a video", ("still", "video")),
    "audio": ("a sound", ("sound", "video")),
}
_MOST_FAULTS = 100  # in a row, after which the rest of a file is given up


class _MeteredFile:
    """Ends early for FFmpeg, which would gather a frame that never ends in memory."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name  # some formats are told by their suffix
        self.seekable, self.tell = file.seekable, file.tell
        self.since_packet = 0
        self._file = file

    @property
    def overlong(self) -> bool:
        return self.since_packet > 2 * MAX_PACKET_BYTES  # probing reads several at once

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, OverflowError, ValueError):  # a damaged file points anywhere
            return -1

    def read(self, size: int) -> bytes:
        data = b"" if self.overlong else self._file.read(size)
        self.since_packet += len(data)
        return data


@contextmanager
def open_track(
    file: str | os.PathLike[str] | bytes, kind: Literal["video", "audio"], options: Options
) -> Iterator[tuple[Stream | None, Iterator[Packet]]]:
    """A file's main track of a kind, and its packets. Errors, in the block too, name the file."""
    name = "The file" if isinstance(file, bytes) else os.fspath(file)
    options = {"format_whitelist": FORMATS, **options}
    try:
        raw = io.BytesIO(file) if isinstance(file, bytes) else io.FileIO(file)
        with io.BufferedReader(raw) as opened:
            head = opened.peek()[:HEAD_BYTES]  # it may be a pipe
            metered = _MeteredFile(opened, Path(name).suffix.encode("ascii", "ignore").decode())
            with av.open(metered, "r", options=options) as container:
                stream = container.streams.best(kind)
                yield stream, _packets(container, stream, metered)
        return
    except av.FFmpegError:
        wanted, families = _WANTED[kind]
        trouble = f"{why_unreadable(head, wanted, families)}."
    except OSError as error:
        trouble = f"{error.strerror}."
    except InputError as error:
        trouble = str(error)
    raise InputError(f"{name} can't be read: {trouble}")


def _packets(
    container: InputContainer, stream: Stream | None, file: _MeteredFile
) -> Iterator[Packet]:
    """Damage is passed over, as a player does."""
    faults = 0
    while faults < _MOST_FAULTS:
        try:
            for packet in container.demux():  # all, since each shows that a frame has ended
                if file.overlong:
                    raise InputError(
                        f"a frame is over the limit of {MAX_PACKET_BYTES // MEGABYTE} MB."
                    )
                file.since_packet = faults = 0
                if packet.stream is stream:
                    yield packet
            return
        except av.FFmpegError:
            faults += 1
