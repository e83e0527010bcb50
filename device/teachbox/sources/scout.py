"""Noticing movement in H.264 while decoding only its key frames and a few other packets.

A packet's size tells of a sudden change, but a sensor's noise or a camera that holds its bit rate
hides a whole person walking. So one packet of each interval is decoded, without those before it:
one that stands out in size, or else the newest. Its picture is smeared, but with its motion vectors
it shows what has moved.
"""

import time
from contextlib import suppress

import av
from av.video.frame import PictureType

from teachbox.media.containers import Packet

_LOOK_SECONDS = 0.3
_OPTIONS = {"flags2": "+export_mvs", "skip_loop_filter": "nokey"}
_STANDS_OUT = 1.15  # times the size of the packets after it


def can_scout(frame: av.VideoFrame, codec: av.VideoCodecContext) -> bool:
    """FFmpeg's H.264 decoder stands the last picture in for missing ones; others give grey."""
    return codec.name == "h264" and frame.format.name in ("yuv420p", "yuvj420p")


def is_whole_if_key(frame: av.VideoFrame) -> bool:
    """With intra refresh, a key frame only begins to renew the picture."""
    return not frame.key_frame or frame.pict_type == PictureType.I


class Scout:
    """A decoder of its own, since what it has skipped spoils all its pictures but key frames."""

    def __init__(self, codec: av.VideoCodecContext, options: dict[str, str]) -> None:
        self._codec = av.CodecContext.create("h264", "r")
        self._codec.extradata, self._codec.options = codec.extradata, options | _OPTIONS
        self._codec.thread_count = 1
        # A stream with B-frames gives each picture that many packets late.
        self._interval = _LOOK_SECONDS / (1 + codec.reorder_depth)
        self._chosen: Packet | None = None
        self._looked = 0.0
        self._depth, self._fruitless = codec.reorder_depth, 0  # looks in a row that gave no frame

    def offer(self, packet: Packet) -> None:
        """Each packet in turn. A key frame is looked at next, and at once."""
        if packet.is_keyframe:
            self._chosen, self._looked = packet, 0.0
        elif self._chosen is None or (
            self._looked and _STANDS_OUT * packet.size >= self._chosen.size
        ):
            self._chosen = packet

    def look(self) -> list[av.VideoFrame] | None:
        """The frames that are due, if any; or None if it has lost track."""
        if self._chosen is None or time.monotonic() - self._looked < self._interval:
            return []
        packet, self._chosen, self._looked = self._chosen, None, time.monotonic()
        with suppress(av.FFmpegError):
            frames = self._codec.decode(packet)
            self._fruitless = 0 if frames else self._fruitless + 1
            if self._fruitless <= self._depth and all(map(is_whole_if_key, frames)):
                return frames
        return None
