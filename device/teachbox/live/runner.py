"""All the watchers of one `run`, with a thread for each source."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Self

from teachbox.errors import TeachboxError
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Arrival, Frame, MissingFrame, Source
from teachbox.sources.read_ahead import read_ahead

log = logging.getLogger(__name__)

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
            for arrival in self._arrivals():
                if self._paced and isinstance(arrival, Frame):
                    if not (arrival.continues and origin):
                        origin = time.monotonic() + _STILL_SECONDS - arrival.time
                    time.sleep(min(max(origin + arrival.time - time.monotonic(), 0), 1))
                for watcher in self.watchers:
                    watcher.process(arrival, live=self.source.live)
                self.last_step = time.monotonic()

    def _arrivals(self) -> Iterable[Arrival]:
        if self.source.live and any(w.box.extractor.slow and not w.pushed for w in self.watchers):
            return read_ahead(self.source, self._preview)
        return self.source

    def _preview(self, frame: Frame) -> None:
        for watcher in self.watchers:
            watcher.preview(frame)

    def report_loss(self, reason: str) -> None:
        """In place of a step, once the loop has failed."""
        for watcher in self.watchers:
            watcher.process(MissingFrame(reason), live=True)
        self.last_step = time.monotonic()


class Runner:
    """Runs its loops from `start` until each has ended or failed, or it is closed."""

    def __init__(self, loops: Sequence[SourceLoop]) -> None:
        self.loops = loops
        self.watchers = {watcher.name: watcher for loop in loops for watcher in loop.watchers}
        self._running: dict[SourceLoop, threading.Thread] = {}
        self._failures: dict[SourceLoop, Exception] = {}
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
        return not hung and (self._any_working or not self._failures)

    @property
    def _any_working(self) -> bool:
        return any(loop not in self._failures for loop in list(self._running))

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether it has ended, and raises what ended it."""
        ended = self._ended.wait(seconds)
        if ended and self._failures and not self._any_working:
            raise next(iter(self._failures.values()))
        return ended

    def stop(self) -> None:
        """Make `wait` return."""
        self._ended.set()

    def close(self) -> None:
        self._ended.set()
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
            self._failures[loop] = error
            self._outlast(loop, error)
        finally:
            del self._running[loop]
            if not self._any_working:
                self._ended.set()

    def _outlast(self, loop: SourceLoop, error: Exception) -> None:
        """While other loops work, one that has failed is only lost."""
        reason = str(error)
        if self._any_working and not isinstance(error, TeachboxError):
            log.error("Watching %s failed", loop.source.name, exc_info=error)
            reason = "Watching has failed; the device's log says why."
        while self._any_working and not self._ended.is_set():
            loop.report_loss(reason)
            self._ended.wait(0.5)
