"""MP4, HLS and other streams over HTTP. FFmpeg reads them, but opens nothing by itself."""

import io
import math
import time

import av

from teachbox.errors import InputError
from teachbox.media.containers import FORMATS, Packet
from teachbox.media.kinds import HLS, kind_of
from teachbox.sources import troubles
from teachbox.sources.http_client import Client, Reply
from teachbox.sources.reconnecting import Captures, Wait
from teachbox.sources.stream import QUICK_START, Track

_OPTIONS = {
    "format_whitelist": f"hls,{FORMATS}",
    "protocol_whitelist": "none",
    "live_start_index": "-1",  # a playlist's newest segment
    "http_persistent": "0",  # these two need FFmpeg's own HTTP
    "http_multiple": "0",
    "extension_picky": "0",
    **QUICK_START,
}
_CATCHING_UP = 1.05  # so that no lag builds up behind a camera whose clock is fast
_LONGEST_STEP = 2.0  # seconds between packets; more is a jump of the clock


def stream_captures(client: Client, reply: Reply, track: Track) -> Captures:
    kind = kind_of(reply.head())
    is_playlist = kind is HLS
    if kind and kind.family == "other" and not is_playlist:
        raise InputError(f"what it sends is {kind.name}, not a stream.")
    pace = _Pace()

    def on_packet(packet: Packet) -> None:
        if client.exhausted or (client.trouble and not is_playlist):
            raise InputError(client.trouble)  # the packet is what FFmpeg had when reading ended
        if is_playlist or reply.length is not None:
            pace.wait_for(packet)
        client.progress()

    try:
        with av.open(
            reply,
            "r",
            "hls" if is_playlist else None,
            options=_OPTIONS,
            timeout=client.longest_wait,
            io_open=lambda url, _, options: _open_link(client, url, options),
        ) as container:
            for capture in track.captures(container, on_packet):
                yield capture
                if is_playlist:
                    yield Wait(client.longest_wait)  # for the next segment
    except av.ExitError:
        raise InputError(client.trouble or troubles.SILENT) from None
    except av.FFmpegError:
        raise InputError(client.trouble or troubles.NOT_A_STREAM) from None
    if client.trouble:
        raise InputError(client.trouble)


def _open_link(client: Client, url: str, options: dict[str, str]) -> Reply | io.BytesIO:
    """One that fails is empty, and FFmpeg goes on to the next."""
    try:
        if url.startswith("crypto"):
            raise InputError("it is encrypted HLS, which teachbox does not read.")
        if not url.startswith(("http://", "https://")):
            raise InputError("its playlist leads to something that is not an HTTP address.")
        span = None
        if end := int(options.get("end_offset", 0)):
            span = f"{options.get('offset', 0)}-{end - 1}"
        return Reply(client, url, client.longest_wait, span)
    except InputError as error:
        client.trouble = str(error)
        return io.BytesIO()


class _Pace:
    """Plays at its own speed what comes many seconds at a time."""

    def __init__(self) -> None:
        self._last = math.inf
        self._due = 0.0

    def wait_for(self, packet: Packet) -> None:
        if packet.dts is None or not packet.time_base:
            return
        stamp = float(packet.dts * packet.time_base)
        step, self._last = stamp - self._last, stamp
        now = time.monotonic()
        self._due = max(now, self._due + (step / _CATCHING_UP if step < _LONGEST_STEP else 0))
        time.sleep(self._due - now)
