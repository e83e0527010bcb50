"""Pictures, videos and folders of them: every frame, in order."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.images import Size, is_still, load_picture
from teachbox.media.walk import VIDEOS
from teachbox.sources.base import Frame, MissingFrame


def picture_frames(
    file: str | os.PathLike[str] | bytes, region: Region = WHOLE_FRAME, size: Size | None = None
) -> Iterator[Frame]:
    """The one frame of a still, or all those of a video."""
    name = None if isinstance(file, bytes) else os.fspath(file)
    if is_still(file) if isinstance(file, bytes) else Path(file).suffix.lower() not in VIDEOS:
        yield Frame(load_picture(file, region, size), 0.0, name, continues=False)
        return
    from teachbox.media.video import read_video  # loads FFmpeg

    video = read_video(file if isinstance(file, bytes) else Path(file))
    for count, (picture, time) in enumerate(video):
        yield Frame(picture, time, name, continues=count > 0)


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
