"""From the raw edges of a switch to presses and releases."""

import math
from asyncio import TimerHandle
from collections.abc import Callable

from teachbox.controls.pins import Pins
from teachbox.controls.settings import Level
from teachbox.util.loop_thread import LoopThread

_CLOSE_SECONDS = 0.02  # for which a level must last; switches bounce for under 10 ms
_OPEN_SECONDS = 0.05


class Debouncer:
    """Goes by the edges' own times, so a busy thread delays a press but never loses one.

    A contact that is closed at the start gives no press until it has opened.
    """

    def __init__(
        self,
        thread: LoopThread,
        pins: Pins,
        pin: int,
        on_change: Callable[[bool], None],
        *,
        active: Level = "low",
        close_seconds: float = _CLOSE_SECONDS,
    ) -> None:
        self._thread = thread
        self._on_change = on_change
        self._settling = {True: close_seconds, False: _OPEN_SECONDS}
        self._settles_at = -math.inf
        self._timer: TimerHandle | None = None
        self.closed = self._level = False  # an edge may come before the next line ends
        self.closed = self._level = pins.input(
            pin, lambda level, when: thread.post(self._edge, level, when), active
        )

    def _edge(self, level: bool, when: float) -> None:
        if self._timer:
            self._timer.cancel()
        if when >= self._settles_at:
            self._settle()
        self._level, self._settles_at = level, when + self._settling[level]
        self._timer = self._thread.at(self._settles_at, self._settle)

    def _settle(self) -> None:
        if self.closed != self._level:
            self.closed = self._level
            self._on_change(self.closed)
