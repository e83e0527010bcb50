"""Handing events to a slow consumer, such as a disk or a server, without ever waiting for it."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Self

from teachbox.live.events import Event, Sighting

log = logging.getLogger(__name__)

_FRAME_BYTES = 64 << 20  # past this, a waiting sighting has its crop for a picture
_IDLE_SECONDS = 600.0


class Backlog:
    """Calls `consume` on a thread of its own: with each batch, and now and then with none."""

    def __init__(
        self,
        name: str,
        consume: Callable[[Sequence[Event]], None],
        *,
        limit: int,
        batch: int,
        closing_seconds: float,
    ) -> None:
        self._name, self._consume = name, consume
        self._limit, self._batch, self._closing_seconds = limit, batch, closing_seconds
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._changed = threading.Condition()  # guards all that follows
        self._waiting: deque[tuple[Event, Future[None]]] = deque()
        self._frame_bytes = 0
        self._overflowing = self._closed = False
        self.done: Future[None] = Future()  # once all that has been put so far is consumed
        self.done.set_result(None)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(self._closing_seconds)

    def put(self, event: Event) -> None:
        """When it is full, the oldest gives way."""
        with self._changed:
            if len(self._waiting) == self._limit:
                self._take()[1].set_result(None)
                if not self._overflowing:
                    log.warning("%s can't keep up, and leaves out events.", self._name)
                self._overflowing = True
            if isinstance(event, Sighting) and self._frame_bytes > _FRAME_BYTES:
                event = replace(event, picture=None)
            self._frame_bytes += _frame_bytes(event)
            done: Future[None] = Future()
            done.set_running_or_notify_cancel()  # a waiter that gives up can't cancel it
            self._waiting.append((event, done))
            self.done = done
            self._changed.notify()

    def _take(self) -> tuple[Event, Future[None]]:
        event, done = self._waiting.popleft()
        self._frame_bytes -= _frame_bytes(event)
        return event, done

    def _run(self) -> None:
        batch: list[tuple[Event, Future[None]]] = []
        while True:
            try:
                self._consume([event for event, _ in batch])
            except Exception:
                log.exception("%s failed", self._name)
            while batch:
                batch.pop(0)[1].set_result(None)
            with self._changed:
                self._overflowing &= bool(self._waiting)
                self._changed.wait_for(lambda: self._waiting or self._closed, _IDLE_SECONDS)
                if self._closed and not self._waiting:
                    return
                batch = [self._take() for _ in range(min(len(self._waiting), self._batch))]


def _frame_bytes(event: Event) -> int:
    return event.picture.nbytes if isinstance(event, Sighting) and event.picture is not None else 0
