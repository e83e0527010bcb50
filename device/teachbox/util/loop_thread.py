"""A thread of its own for a listener that keeps time or may have to wait."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVarTuple

_Arguments = TypeVarTuple("_Arguments")


class LoopThread:
    """Makes calls one at a time, so that the state which only they touch needs no lock."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self.now = self._loop.time  # time.monotonic
        self.at = self._loop.call_at  # these two are only for use on the thread itself
        self.after = self._loop.call_later

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Finish the calls that were posted, and drop the timers."""
        self.post(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def post(self, call: Callable[[*_Arguments], object], *arguments: *_Arguments) -> None:
        """From any thread; returns at once."""
        with suppress(RuntimeError):  # it has closed
            self._loop.call_soon_threadsafe(call, *arguments)
