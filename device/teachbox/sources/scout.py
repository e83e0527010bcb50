"""Noticing movement in H.264 while decoding only its key frames and a few other packets.

A packet's size tells of a sudden change, but a sensor's noise or a camera that holds its bit rate
hides a whole person walking. So one packet of each interval is decoded, without those before it:
one that stands out in size, or else the newest. Its picture is smeared, but with its motion vectors
it shows what has moved.
"""

import time

import av
from av.video.frame import PictureType

from teachbox.media.containers import Options, Packet

_LOOK_SECONDS = 0.3
_OPTIONS = {"flags2": "+export_mvs", "skip_loop_filter": "nokey"}
# Frames are numbered modulo this, or a multiple of it. If the frame at which the number wraps is
# skipped, FFmpeg takes the next ones for old, and drops them.
_FRAME_NUMBERS = 16
_STANDS_OUT = 1.15  # times the size of the packets after it


def can_scout(frame: av.VideoFrame, codec: av.VideoCodecContext) -> bool:
    """FFmpeg's H.264 decoder stands the last picture in for missing ones; others give grey."""
    return codec.name == "h264" and frame.format.name in ("yuv420p", "yuvj420p")


def is_whole_if_key(frame: av.VideoFrame) -> bool:
    """With intra refresh, a key frame only begins to renew the picture."""
    return not frame.key_frame or frame.pict_type == PictureType.I


class Scout:
    """A decoder of its own, since what it has skipped spoils all its pictures but key frames."""

    def __init__(self, codec: av.VideoCodecContext, options: Options) -> None:
        self._codec = av.CodecContext.create("h264", "r")
        self._codec.extradata, self._codec.options = codec.extradata, options | _OPTIONS
        self._codec.thread_count = 1
        # A stream with B-frames gives each picture that many packets late.
        self._interval = _LOOK_SECONDS / (1 + codec.reorder_depth)
        self._depth, self._fruitless = codec.reorder_depth, 0  # packets in a row that gave no frame
        self._due: list[Packet] = []
        self._chosen: Packet | None = None
        self._since_key = 0  # packets
        self._looked = 0.0

    def offer(self, packet: Packet) -> None:
        """Each packet in turn."""
        self._since_key = 0 if packet.is_keyframe else self._since_key + 1
        stands_out = self._chosen and self._chosen.size > _STANDS_OUT * packet.size
        if packet.is_keyframe:
            self._due, self._chosen = [packet], None
        elif self._since_key % _FRAME_NUMBERS == 0 and not self._depth:
            self._due += [self._chosen, packet] if self._chosen and stands_out else [packet]
            self._chosen = None
        elif not stands_out:
            self._chosen = packet

    def look(self) -> list[av.VideoFrame] | None:
        """The frames that are due, if any; or None if it has lost track."""
        if not self._due and self._chosen and time.monotonic() - self._looked >= self._interval:
            self._due, self._chosen = [self._chosen], None
        frames = []
        while self._due:
            try:
                decoded = self._codec.decode(self._due.pop(0))
            except av.FFmpegError:
                return None
            self._looked, self._fruitless = time.monotonic(), 0 if decoded else self._fruitless + 1
            frames += decoded
        return (
            frames if self._fruitless <= self._depth and all(map(is_whole_if_key, frames)) else None
        )
