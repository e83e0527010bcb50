"""Sound from files, streams and microphones."""

import os
from collections.abc import Iterable, Iterator
from functools import partial

from teachbox.core.arrays import SAMPLE_RATE, Sound
from teachbox.errors import InputError
from teachbox.media.sound import decode, read_sound
from teachbox.sources import url
from teachbox.sources.base import Frame, Source
from teachbox.sources.reconnecting import Connect, LiveSource
from teachbox.sources.settings import SourceSettings

SHORTEST_CLIP = 0.04  # seconds

_BLOCK = 0.1  # seconds, from a live source; each wake-up costs more than the sound in it
_BACKLOG = round(5 / _BLOCK)


def open_live_sound(spec: str | None, settings: SourceSettings) -> Source:
    """A stream by its address, or else a microphone."""
    connect: Connect
    if spec is not None and url.is_address(spec):
        from teachbox.sources.network import NetworkCamera
        from teachbox.sources.stream import Track

        camera = NetworkCamera(spec, Track("audio", partial(decode, seconds=_BLOCK)), settings)
        name, connect = camera.name, camera.captures
    else:
        from teachbox.sources.microphone import Microphone

        microphone = Microphone(spec)
        name, connect = microphone.name, partial(microphone.blocks, _BLOCK, settings.timeout)
    return LiveSource(name, connect, timeout=settings.timeout, backlog=_BACKLOG)


def sound_frames(file: str | os.PathLike[str] | bytes) -> Iterator[Frame]:
    """The sound of a file or a video."""
    return block_frames(read_sound(file), None if isinstance(file, bytes) else os.fspath(file))


def block_frames(blocks: Iterable[Sound], path: str | None = None) -> Iterator[Frame]:
    length = 0
    for block in filter(len, blocks):
        yield Frame(block, (length + len(block)) / SAMPLE_RATE, path, continues=length > 0)
        length += len(block)
    if length < SHORTEST_CLIP * SAMPLE_RATE:
        raise InputError(
            f"{path or 'The sound'} is too short to use: "
            f"a clip must last at least {SHORTEST_CLIP * 1000:.0f} ms."
        )
