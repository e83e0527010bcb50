"""Decoding whatever FFmpeg receives live."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

import av
from av.container import InputContainer
from av.stream import Stream

from teachbox.core.arrays import Picture
from teachbox.errors import InputError
from teachbox.media.containers import Packet
from teachbox.media.images import turn
from teachbox.media.memory import MAX_PACKET_BYTES, machine_share
from teachbox.media.video import Converter, check_size, decoder_options
from teachbox.sources.reconnecting import Capture

# For every connection. Left alone, FFmpeg would keep the first frame for 5 s while it looks.
QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0", **decoder_options(machine_share())}

_MOST_WAITING = 1000  # packets, of a stream that sends no key frames
_DECODING_SECONDS = 0.25  # after which a board that can't keep up shows what it has


class Track(NamedTuple):
    """The part of a stream that is wanted, and what makes captures of its packets."""

    kind: Literal["video", "audio"]
    decode: Callable[[Stream | None, Iterable[Packet]], Iterator[Capture]]

    def captures(
        self, container: InputContainer, on_packet: Callable[[Packet], None] = lambda _: None
    ) -> Iterator[Capture]:
        """Raises InputError if there is no such part."""
        stream = next(iter(getattr(container.streams, self.kind)), None)
        return self.decode(stream, _packets(container, stream, on_packet))


def video_track(rotation: int) -> Track:
    def decode(stream: Stream | None, packets: Iterable[Packet]) -> Iterator[Capture]:
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            raise InputError("it sends no video that can be decoded.")
        check_size(stream.codec_context, machine_share())
        return map(LazyDecoder(stream.codec_context, rotation).receive, packets)

    return Track("video", decode)


def _packets(
    container: InputContainer, stream: Stream | None, on_packet: Callable[[Packet], None]
) -> Iterator[Packet]:
    """As fast as they come, so that no lag builds up in the network's buffers."""
    while stream is not None:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    on_packet(packet)
                    yield packet
            return
        except av.BlockingIOError:  # how macOS says that the next frame is not there yet
            time.sleep(0.005)


class LazyDecoder:
    """Decodes only when a picture is wanted, and only from the newest key frame on."""

    def __init__(self, codec: av.VideoCodecContext, rotation: int) -> None:
        codec.options = decoder_options(machine_share())
        self._codec = codec
        self._rotation = rotation
        self._convert = Converter()
        # Packets from one key frame up to the next: those coming in, and those being decoded.
        self._receiving: deque[Packet] = deque(maxlen=_MOST_WAITING)
        self._decoding = self._receiving
        self._received = 0  # bytes, since the key frame

    def receive(self, packet: Packet) -> Capture:
        if packet.is_keyframe or self._received > MAX_PACKET_BYTES:
            self._receiving, self._received = deque(maxlen=_MOST_WAITING), 0
        self._received += packet.size
        copy: Packet = av.Packet(packet.size)  # a webcam's packet is the driver's memory, on loan
        memoryview(copy)[:] = memoryview(packet)
        self._receiving.append(copy)
        return partial(self._newest, self._receiving)

    def _newest(self, packets: deque[Packet]) -> Picture | None:
        if packets is not self._decoding and self._decoding:
            self._codec.flush_buffers()  # what it holds back is from before the skipped packets
        self._decoding = packets
        frame = None
        deadline = time.monotonic() + _DECODING_SECONDS
        while packets and (frame is None or time.monotonic() < deadline):
            with suppress(av.FFmpegError):
                frame = [frame, *self._codec.decode(packets.popleft())][-1]
        try:
            return None if frame is None else turn(self._convert(frame), self._rotation)
        except av.FFmpegError:  # a damaged header can name colours that don't exist
            return None
