"""Pictures, videos and folders of them: every frame, in order."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.images import Size, load_picture
from teachbox.media.kinds import HEAD_BYTES, JPEG, kind_of
from teachbox.media.memory import BUDGET
from teachbox.media.walk import VIDEOS
from teachbox.sources.base import Frame, MissingFrame


def picture_frames(
    file: str | os.PathLike[str] | bytes, region: Region = WHOLE_FRAME, size: Size | None = None
) -> Iterator[Frame]:
    """The one frame of a still, or all those of a video."""
    name = None if isinstance(file, bytes) else os.fspath(file)
    with suppress(OSError):  # the decoder will say what is wrong
        if name and Path(name).is_fifo():  # it can be read only once
            with Path(name).open("rb") as pipe:
                file = pipe.read(BUDGET)
    if not _is_video(file):
        yield Frame(load_picture(file, region, size), 0.0, name, continues=False)
        return
    from teachbox.media.video import read_video  # loads FFmpeg

    video = read_video(file if isinstance(file, bytes) else Path(file))
    for count, (picture, time) in enumerate(video):
        yield Frame(picture, time, name, continues=count > 0)


def _is_video(file: str | os.PathLike[str] | bytes) -> bool:
    """By content, and where that can't tell, as for MJPEG, by suffix."""
    if isinstance(file, bytes):
        kind = kind_of(file[:HEAD_BYTES])
        return kind is None or kind.family == "video"
    kind = None
    with suppress(OSError), Path(file).open("rb") as opened:
        kind = kind_of(opened.read(HEAD_BYTES))
    if kind and kind is not JPEG:
        return kind.family == "video"
    return Path(file).suffix.lower() in VIDEOS


class FileSource:
    """Reads files of any medium one after another; an unreadable one becomes a `MissingFrame`."""

    live = False

    def __init__(
        self, name: str, paths: Iterable[Path], read: Callable[[Path], Iterable[Frame]]
    ) -> None:
        self.name = name
        self._paths = paths
        self._read = read
        self._closed = False

    def __iter__(self) -> Iterator[Frame | MissingFrame]:
        for path in self._paths:
            if self._closed:
                return
            try:
                for frame in self._read(path):
                    if self._closed:
                        return
                    yield frame
            except InputError as error:
                yield MissingFrame(str(error))

    def close(self) -> None:
        self._closed = True
