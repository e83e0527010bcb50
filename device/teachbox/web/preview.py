"""The live picture. It is encoded only on request, and once for all viewers."""

import asyncio
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import SAMPLE_RATE, Sound
from teachbox.errors import SourceError
from teachbox.live.events import Event, Reading
from teachbox.live.watcher import Watcher
from teachbox.media.previews import picture_of
from teachbox.pipeline.sound.sample import SoundSample

_SOUND_SHOWN = 3 * SAMPLE_RATE
_INTERVAL_SECONDS = 1 / 15
_LONGEST_WAIT_SECONDS = 2.0
_POLL_SECONDS = 0.01


class Preview:
    """Viewers ask for each picture, so a slow one gets fewer and nothing queues up for it."""

    def __init__(self, watcher: Watcher) -> None:
        self.encoded = 0
        self._watcher = watcher
        self._subject: NDArray[Any] | None = None
        self._jpeg = b""
        self._due = 0.0
        self._lock = asyncio.Lock()
        self._sound: Sound = np.zeros(_SOUND_SHOWN, np.float32)

    def on_event(self, event: Event) -> None:
        """A listener for the watcher."""
        if isinstance(event, Reading) and isinstance(event.sample, SoundSample):
            self._sound = np.concatenate([self._sound, event.sample.tick.block])[-_SOUND_SHOWN:]

    async def after(self, seen: int | None) -> tuple[int, bytes]:
        """The newest picture and its number, once that is another than `seen`."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        async with self._lock:
            while True:
                subject, now = self._newest(), time.monotonic()
                if subject is not self._subject and now >= self._due:
                    self._jpeg = await asyncio.to_thread(picture_of, subject)
                    self._subject, self._due = subject, now + _INTERVAL_SECONDS
                    self.encoded += 1
                if self.encoded != seen or now >= deadline:
                    return self.encoded, self._jpeg
                await asyncio.sleep(max(self._due - now, _POLL_SECONDS))

    def _newest(self) -> NDArray[Any]:
        frame = self._watcher.frame
        if frame is None:
            raise SourceError(self._watcher.lost or "The source has given nothing yet.")
        return (
            self._sound
            if self._watcher.medium == "sound"
            else (self._watcher.upcoming or frame).data
        )
