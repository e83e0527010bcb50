"""All the watchers of one `run`, with a thread for each source."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Self

from teachbox.live.watcher import Watcher
from teachbox.sources.base import Frame, Source

_HUNG_SECONDS = 20.0  # a lost source still yields once a second
_STILL_SECONDS = 0.25  # for which a paced folder shows each picture


class SourceLoop:
    """One source, decoded once for all its watchers."""

    def __init__(self, source: Source, watchers: Sequence[Watcher], *, paced: bool = False) -> None:
        """`paced` plays a file at its own speed, for someone who teaches from it by eye."""
        self.source = source
        self.watchers = watchers
        self.last_step = time.monotonic()
        self._paced = paced and not source.live

    def run(self) -> None:
        with closing(self.source):
            origin = 0.0
            for arrival in self.source:
                if self._paced and isinstance(arrival, Frame):
                    if not (arrival.continues and origin):
                        origin = time.monotonic() + _STILL_SECONDS - arrival.time
                    time.sleep(min(max(origin + arrival.time - time.monotonic(), 0), 1))
                for watcher in self.watchers:
                    watcher.process(arrival, live=self.source.live)
                self.last_step = time.monotonic()


class Runner:
    """Runs its loops from `start` until they all end, one fails, or it is closed."""

    def __init__(self, loops: Sequence[SourceLoop]) -> None:
        self.loops = loops
        self.watchers = {watcher.name: watcher for loop in loops for watcher in loop.watchers}
        self._running: dict[SourceLoop, threading.Thread] = {}
        self._failure: Exception | None = None
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Call it once the listeners have subscribed, so that they miss nothing."""
        thread_for = partial(threading.Thread, name="teachbox-source", daemon=True)
        self._running = {loop: thread_for(target=self._run, args=[loop]) for loop in self.loops}
        for loop, thread in list(self._running.items()):
            loop.last_step = time.monotonic()
            thread.start()

    @property
    def healthy(self) -> bool:
        """Whether every loop is turning. A lost source leaves it so."""
        now = time.monotonic()
        hung = any(now - loop.last_step > _HUNG_SECONDS for loop in list(self._running))
        return not hung and self._failure is None

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether it has ended, and raises what ended it."""
        ended = self._ended.wait(seconds)
        if self._failure:
            raise self._failure
        return ended

    def stop(self) -> None:
        """Make `wait` return."""
        self._ended.set()

    def close(self) -> None:
        for loop in self.loops:
            loop.source.close()
        for thread in list(self._running.values()):
            thread.join(_HUNG_SECONDS)
        for loop in self.loops:
            if loop not in self._running:  # a hung loop still holds its watchers
                for watcher in loop.watchers:
                    watcher.close()

    def _run(self, loop: SourceLoop) -> None:
        try:
            loop.run()
        except Exception as error:
            self._failure = error
        finally:
            del self._running[loop]
            if self._failure or not self._running:
                self._ended.set()
