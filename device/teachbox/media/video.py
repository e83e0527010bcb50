"""Video files, and decoded video frames, to pictures."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

import av
import numpy as np
from av.stream import Stream
from av.video.reformatter import VideoReformatter

from teachbox.core.arrays import Picture
from teachbox.errors import InputError
from teachbox.media.containers import Options, Packet, open_track
from teachbox.media.images import turn
from teachbox.media.memory import Pool, allowance, check_cost, machine_share
from teachbox.util.parallel import in_batch

MAX_FRAME_PIXELS = 8192 * 4352  # 8K

_BYTES_PER_PIXEL = 20  # a few reference frames, and the picture in RGB
_MOST_THREADED_PIXELS = 1920 * 1088  # each thread holds frames of its own
_ASSUMED_STEP = 1 / 30  # seconds, where a file has no times or has them out of order

_pool = Pool()


class Converter:
    """Keeps FFmpeg's conversion tables from one frame to the next. It serves one thread."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        """The frame in RGB, turned as the phone that filmed it was held."""
        rgb = self._reformatter.reformat(frame, format="rgb24", threads=1)
        return turn(np.asarray(rgb.to_ndarray(), np.uint8), -90 * round(frame.rotation / 90))


def read_video(video: Path | bytes) -> Iterator[tuple[Picture, float]]:
    """Each frame, with its time in seconds from the first."""
    convert = Converter()
    start = None
    most = allowance(_file_bytes(video))
    with open_track(video, "video", decoder_options(most)) as (stream, packets):
        for frame in _decode(stream, packets, most):
            stamp = frame.time or 0.0
            if start is None:
                start = time = stamp
            else:
                time = stamp if frame.time is not None and stamp > time else time + _ASSUMED_STEP
            yield convert(frame), time - start
        if start is None:
            raise InputError("it holds no pictures that can be decoded.")


def decoder_options(most_bytes: int) -> Options:
    return {"max_pixels": min(MAX_FRAME_PIXELS, most_bytes // _BYTES_PER_PIXEL)}


def check_size(codec: av.VideoCodecContext, most_bytes: int) -> None:
    if codec.width * codec.height > MAX_FRAME_PIXELS:
        raise InputError("it is over the limit of 8K video.")
    check_cost(codec.width, codec.height, _BYTES_PER_PIXEL, most_bytes)


def _file_bytes(video: Path | bytes) -> int:
    with suppress(OSError):  # opening it will say what is wrong
        return len(video) if isinstance(video, bytes) else video.stat().st_size
    return 0


def _decode(
    stream: Stream | None, packets: Iterable[Packet], most_bytes: int
) -> Iterator[av.VideoFrame]:
    """Damaged frames are passed over, as a player does."""
    if not isinstance(stream, av.VideoStream) or not stream.cctx:
        return
    check_size(stream.cctx, most_bytes)
    stream.cctx.options = decoder_options(most_bytes)
    pixels = stream.cctx.width * stream.cctx.height
    cost = pixels * _BYTES_PER_PIXEL
    if pixels <= _MOST_THREADED_PIXELS:
        cost *= 2
        stream.cctx.thread_type = "AUTO"  # the next frames are decoded while this one is looked at
    # Any other reader may pause for ever between two frames, so nothing may wait for it.
    with _pool.reserved(cost, machine_share()) if in_batch() else nullcontext():
        for packet in packets:
            with suppress(av.FFmpegError):
                yield from stream.decode(packet)
