"""A browser's camera or microphone as a watcher's source."""

import math
import threading
import time
from typing import TYPE_CHECKING

import numpy as np
from aiohttp import web

from teachbox.core.arrays import Sound
from teachbox.errors import InputError
from teachbox.live.watcher import Watcher
from teachbox.media.images import load_picture
from teachbox.sources.base import Frame

if TYPE_CHECKING:
    from teachbox.media.sound import Resampler

_QUIET_SECONDS = 2.0  # after which a sender has gone, and another may start
_ENOUGH_DETAIL = 1280, 720
_MAX_BLOCK_SECONDS = 5


class BrowserSource:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._sender = ""
        self._last_push = -math.inf
        self._resampler: Resampler | None = None
        self._lock = threading.Lock()

    def push(self, sender: str, body: bytes, rate: int) -> None:
        """Process a picture file, or a block of 16-bit mono sound at this rate."""
        with self._lock:
            continues = time.monotonic() - self._last_push < _QUIET_SECONDS
            if continues and sender != self._sender:
                raise web.HTTPConflict(text="Another phone is the source now.")
            arrived = time.monotonic()
            if self._watcher.medium == "sound":
                frame = Frame(self._sound(body, rate, continues), arrived, continues=continues)
            else:
                frame = Frame(load_picture(body, size=_ENOUGH_DETAIL), arrived, continues=continues)
            self._watcher.stand_in(frame)
            self._sender, self._last_push = sender, time.monotonic()

    def _sound(self, body: bytes, rate: int, continues: bool) -> Sound:
        from teachbox.media.sound import Resampler  # loads FFmpeg

        if len(body) % 2 or not 0 < len(body) // 2 <= _MAX_BLOCK_SECONDS * rate:
            raise InputError(f"A block is up to {_MAX_BLOCK_SECONDS} seconds of 16-bit samples.")
        if not (continues and self._resampler and self._resampler.rate == rate):
            self._resampler = Resampler(rate)
        return self._resampler(np.frombuffer(body, "<i2")[:, None])
