"""The wanted track of whatever FFmpeg receives live."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import av
from av.container import InputContainer
from av.stream import Stream

from teachbox.errors import InputError
from teachbox.media.containers import Packet
from teachbox.media.memory import machine_share
from teachbox.media.video import check_size, decoder_options
from teachbox.sources.base import Ask
from teachbox.sources.decoder import LazyDecoder
from teachbox.sources.reconnecting import Capture

# For every connection. Left alone, FFmpeg would keep the first frame for 5 s while it looks.
QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0", **decoder_options(machine_share())}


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


def video_track(rotation: int, ask: Ask | None = None) -> Track:
    def decode(stream: Stream | None, packets: Iterable[Packet]) -> Iterator[Capture]:
        if not isinstance(stream, av.VideoStream) or not stream.cctx:
            raise InputError("it sends no video that can be decoded.")
        check_size(stream.cctx, machine_share())
        return map(LazyDecoder(stream.cctx, rotation, ask).receive, packets)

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
