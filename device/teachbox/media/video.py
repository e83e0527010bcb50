"""Video files, and decoded video frames, to pictures."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from teachbox.core.arrays import Picture
from teachbox.errors import InputError
from teachbox.media.images import turn

MAX_FRAME_PIXELS = 8192 * 4352  # 8K
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS)}

# No playlists: one that is named like a video could send FFmpeg to other files or hosts.
_CONTAINERS = "asf,avi,flv,h264,hevc,jpeg_pipe,matroska,mjpeg,mov,mpeg,mpegts,ogg,yuv4mpegpipe"
_ASSUMED_STEP = 1 / 30  # seconds, where a file has no times or has them out of order


class Converter:
    """Keeps FFmpeg's conversion tables from one frame to the next. It serves one thread."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        """The frame in RGB, turned as the phone that filmed it was held."""
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1)
        return turn(np.asarray(rgb.to_ndarray(), np.uint8), -90 * round(frame.rotation / 90))


def _decode(container: InputContainer) -> Iterator[av.VideoFrame]:
    """The frames of the main video stream, passing over damaged ones as a player does."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or not stream.codec_context:
        return
    stream.codec_context.options = dict(DECODER_OPTIONS)
    stream.thread_type = "AUTO"  # the next frames are decoded while this one is looked at
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)


def read_video(video: Path | bytes) -> Iterator[tuple[Picture, float]]:
    """Each frame, with its time in seconds from the first."""
    name = "The file" if isinstance(video, bytes) else video
    file = io.BytesIO(video) if isinstance(video, bytes) else f"file:{video}"
    convert = Converter()
    options = {"format_whitelist": _CONTAINERS, **DECODER_OPTIONS}
    start = None
    try:
        with av.open(file, "r", options=options, metadata_errors="replace") as container:
            for stream in container.streams.video:
                if stream.codec_context and stream.width * stream.height > MAX_FRAME_PIXELS:
                    raise InputError(f"{name} can't be read: it is over the limit of 8K video.")
            for frame in _decode(container):
                if start is None:
                    start = time = frame.time or 0.0
                else:
                    time = frame.time if (frame.time or 0.0) > time else time + _ASSUMED_STEP
                yield convert(frame), time - start
    except av.FFmpegError as error:
        unknown = "it is damaged, or not a picture or a video"
        trouble = error.strerror if isinstance(error, OSError) else unknown
        raise InputError(f"{name} can't be read: {trouble}.") from None
    if start is None:
        raise InputError(f"{name} can't be read: it holds no pictures that can be decoded.")
