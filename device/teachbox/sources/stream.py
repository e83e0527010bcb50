"""Network cameras, and decoding whatever FFmpeg receives live."""

import errno
import ssl
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal, TypeAlias

import av
from av.container import InputContainer

from teachbox.core.arrays import Picture
from teachbox.errors import SourceError
from teachbox.media.images import turn
from teachbox.media.video import DECODER_OPTIONS, Converter
from teachbox.sources.reconnecting import OPENING, Capture
from teachbox.sources.settings import SourceSettings
from teachbox.sources.url import escape, redact

_Packet: TypeAlias = "av.Packet[Any]"

_SNAPSHOTS = ("image2", "jpeg_pipe", "png_pipe")
_STREAMS = ("rtsp", "mpjpeg", "mjpeg", "mpegts", "flv", "matroska", "ogg", "wav", "mp3", "aac")
_MOST_WAITING = 1000  # packets, of a stream that sends no key frames
_DECODING_SECONDS = 0.25  # after which a board that can't keep up shows what it has


@contextmanager
def open_stream(
    spec: str, kind: Literal["video", "audio"], settings: SourceSettings
) -> Iterator[InputContainer]:
    """Connect to an address. FFmpeg's errors, in the block too, become ones without a password."""
    options = {
        "format_whitelist": ",".join(_STREAMS + _SNAPSHOTS),
        "protocol_whitelist": "http,https,tcp,tls,rtp,udp",
        "rtsp_transport": "tcp",  # UDP loses packets on Wi-Fi, which smears the picture
        "allowed_media_types": kind,
        "analyzeduration": "200000",  # microseconds; the default keeps the first frame for 5 s
        "fpsprobesize": "0",
        "tls_verify": str(int(settings.verify_tls)),
        **DECODER_OPTIONS,
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    verified = settings.verify_tls and escape(spec).startswith(("https", "rtsps"))
    timeouts = (OPENING * settings.timeout, settings.timeout)
    try:
        with av.open(
            escape(spec), container_options=options, timeout=timeouts, metadata_errors="replace"
        ) as container:
            yield container
    except av.FFmpegError as error:
        raise SourceError(f"Can't read {redact(spec)}: {_trouble(error, verified)}.") from None


def stream_captures(spec: str, settings: SourceSettings) -> Generator[Capture, None, None]:
    """RTSP, MJPEG, or an address that gives one picture each time that it is asked."""
    while True:
        asked = time.monotonic()
        with open_stream(spec, "video", settings) as container:
            is_snapshot = container.format.name in _SNAPSHOTS
            yield from video_captures(container, redact(spec), settings.rotation)
        if not is_snapshot:
            return
        interval = min(1 / settings.fps, settings.timeout / 2)
        time.sleep(max(0, asked + interval - time.monotonic()))


def video_captures(container: InputContainer, name: str, rotation: int) -> Iterator[Capture]:
    """Receive packets as fast as they come, so that no lag builds up in the network's buffers."""
    if not container.streams.video or not container.streams.video[0].codec_context:
        raise SourceError(f"{name} sends no video that can be decoded.")
    stream = container.streams.video[0]
    decoder = _LazyDecoder(stream.codec_context, rotation)
    while True:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    yield decoder.receive(packet)
            return
        except av.BlockingIOError:  # how macOS says that the next frame is not there yet
            time.sleep(0.005)


class _LazyDecoder:
    """Decodes only when a picture is wanted, and only from the newest key frame on."""

    def __init__(self, codec: av.VideoCodecContext, rotation: int) -> None:
        codec.options = dict(DECODER_OPTIONS)
        self._codec = codec
        self._rotation = rotation
        self._convert = Converter()
        # Packets from one key frame up to the next: those coming in, and those being decoded.
        self._receiving: deque[_Packet] = deque(maxlen=_MOST_WAITING)
        self._decoding = self._receiving

    def receive(self, packet: _Packet) -> Capture:
        if packet.is_keyframe:
            self._receiving = deque(maxlen=_MOST_WAITING)
        copy: _Packet = av.Packet(packet.size)  # a webcam's packet is the driver's memory, on loan
        memoryview(copy)[:] = memoryview(packet)
        self._receiving.append(copy)
        return partial(self._newest, self._receiving)

    def _newest(self, packets: deque[_Packet]) -> Picture | None:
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


def _trouble(error: av.FFmpegError, verified: bool) -> str:
    """Never the error's own text, which quotes the address."""
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return "it refuses the user name or password"
        case av.HTTPNotFoundError():
            return "it has no stream at that path"
        case av.ExitError() | TimeoutError():
            return "it has stopped answering"
        case OSError(errno=errno.EIO) if verified:  # all that FFmpeg says of a failed handshake
            return "its certificate may be its own, which needs `verify_tls = false`"
        case av.InvalidDataError() | av.ArgumentError():
            return "what it sends is not a stream"
    return str(error.strerror).lower()
