"""Cameras over HTTP: snapshots and MJPEG. Other streams are handed on."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import av

from teachbox.errors import InputError
from teachbox.media.images import load_picture, turn
from teachbox.media.kinds import JPEG, kind_of
from teachbox.sources import jpegs
from teachbox.sources.decoder import LazyDecoder
from teachbox.sources.http_client import Client, Reply
from teachbox.sources.http_stream import stream_captures
from teachbox.sources.reconnecting import Capture, Captures, Wait
from teachbox.sources.settings import SourceSettings
from teachbox.sources.stream import Track
from teachbox.sources.url import Address


def http_captures(address: Address, track: Track, settings: SourceSettings) -> Captures:
    with Client(address, settings) as client:
        asked = time.monotonic()
        with closing(Reply(client, address.url, client.longest_wait)) as reply:
            if not (_is_still(reply) or _is_mjpeg(reply)):
                yield from stream_captures(client, reply, track)
                return
            if track.kind == "audio":
                raise InputError("it sends pictures, and no sound.")
            yield from _pictures(client, reply, settings.rotation)
        yield from _poll(client, settings, asked)


def _poll(client: Client, settings: SourceSettings, asked: float) -> Captures:
    """Ask again and again, of a camera that has answered. Only a run of failures ends it."""
    took = 0.0  # to give a picture
    failing_since = None
    while True:
        now = time.monotonic()
        if failing_since is None:
            took = min(now - asked, settings.timeout * 2)
        # A slow camera gets a rest in which to serve others.
        rest = max(asked + 1 / settings.snapshot_rate - now, min(took / 4, 1.0))
        usual = settings.timeout + 2 * took
        if failing_since in (None, asked):  # after a picture, or the first failure since one
            yield Wait(rest + usual + settings.timeout)
        time.sleep(rest)
        asked = time.monotonic()
        client.progress()
        # One request that hangs is soon given up, but the camera may also have become slower.
        seconds = client.longest_wait if failing_since else usual
        try:
            with closing(Reply(client, client.address.url, seconds)) as reply:
                for capture in _pictures(client, reply, settings.rotation):
                    failing_since = None
                    yield capture
        except InputError:
            if failing_since and time.monotonic() - failing_since > settings.timeout:
                raise
            failing_since = failing_since or asked


def _pictures(client: Client, reply: Reply, rotation: int) -> Iterator[Capture]:
    """At least one, or an error."""
    if not _is_mjpeg(reply):
        if kind_of(reply.head()) is JPEG:  # which ends by itself, whatever length was given
            data = next(jpegs.split_jpegs(chain(reply.chunks(), [jpegs.START])))
        else:
            data = b"".join(reply.chunks())
        if client.exhausted:
            raise InputError(client.trouble)
        try:
            picture = load_picture(data)
        except InputError as error:
            raise InputError(client.trouble or str(error).partition(": ")[2]) from None
        yield turn(picture, rotation)
        return
    if other := re.search(rb"(?i)content-type: *image/(png|webp|gif|bmp)", reply.head()):
        raise InputError(f"it streams {other[1].decode().upper()} pictures; set it to JPEG.")
    decoder = LazyDecoder(av.CodecContext.create("mjpeg", "r"), rotation)
    packet = None
    for data in jpegs.split_jpegs(reply.chunks()):
        client.progress()
        packet = av.Packet(data)
        packet.is_keyframe = True
        yield decoder.receive(packet)
    if packet is None:
        raise InputError(client.trouble or "its stream holds no JPEG pictures.")


def _is_still(reply: Reply) -> bool:
    kind = kind_of(reply.head())
    return kind.family == "still" if kind else reply.media_type.startswith("image/")


def _is_mjpeg(reply: Reply) -> bool:
    head = reply.head()
    if reply.media_type.startswith("multipart/") or head.lstrip().startswith(b"--"):
        return True
    one_picture = reply.media_type.startswith("image/") or reply.length is not None
    return kind_of(head) is JPEG and (reply.media_type.startswith("video/") or not one_picture)
