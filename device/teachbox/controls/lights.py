"""What the LEDs show."""

import math
from asyncio import TimerHandle
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, cycle
from typing import TypeAlias

from teachbox.live import events
from teachbox.live.watcher import Watcher
from teachbox.util.loop_thread import LoopThread

Pattern: TypeAlias = tuple[float, ...]  # seconds on, off, on, off, ...

# Repeated for as long as they hold:
DARK = (0, math.inf)
RECOGNISED = (math.inf, 0)
TEACHING = (0.25, 0.25)
LOST = (0.05, 1.95)
# Played once:
SAVED = (1.0, 0.3)
NEW_CLASS = (0.08, 0.08) * 2
ARMED = (6.0, 0)  # outlasts the undo button's wait, and is cut short by the outcome
UNDONE = (0, 0.3, 0.3, 0.3, 0.3, 0.3)
FAULT = (0.05, 0.05) * 20


def counting(number: int) -> Pattern:
    return (0.12, 0.28) * number + (0, 1.2)


class Led:
    def __init__(self, thread: LoopThread, switch: Callable[[bool], None]) -> None:
        self._thread = thread
        self._switch = switch
        self._pattern: Pattern = DARK
        self._flashing = False
        self._timer: TimerHandle | None = None

    def show(self, pattern: Pattern) -> None:
        """Repeat a pattern, once any flash is over."""
        before, self._pattern = self._pattern, pattern
        if pattern != before and not self._flashing:
            self.resume()

    def flash(self, pattern: Pattern) -> None:
        self._flashing = True
        self._play(_steps(pattern))

    def resume(self) -> None:
        self._flashing = False
        self._play(cycle(_steps(self._pattern)))

    def _play(self, steps: Iterator[tuple[bool, float]]) -> None:
        if self._timer:
            self._timer.cancel()
        if (step := next(steps, None)) is None:
            self.resume()
            return
        on, seconds = step
        self._switch(on)
        if seconds < math.inf:
            self._timer = self._thread.after(seconds, self._play, steps)


def _steps(pattern: Pattern) -> Iterator[tuple[bool, float]]:
    return ((on, seconds) for on, seconds in zip(cycle((True, False)), pattern) if seconds)


class Lights:
    """A class's LED speaks for that class, and the status LED for any; trouble shows on all."""

    def __init__(
        self,
        watcher: Watcher,
        by_class: dict[Led, Callable[[], str | None]],
        status: Led | None,
        *,
        counts: bool,
    ) -> None:
        """With `counts`, the status LED blinks the number of the class that is recognised."""
        self._watcher = watcher
        self._by_class = by_class
        self._status = [status] if status else []
        self._all = [*by_class, *self._status]
        self._counts = counts
        self._unsaved: Counter[str] = Counter()  # takes

    def flash_all(self, pattern: Pattern) -> None:
        for led in self._all:
            led.flash(pattern)

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.TakeBegan(label=label):
                self._unsaved[label] += 1
            case events.TakeEnded(label=label):
                self._unsaved[label] -= 1
        self._show_state()
        match event:
            case events.TakeBegan(label=label):
                for led in self._of(label):
                    led.resume()
            case events.TakeEnded(label=label, take=take) if take and not self._unsaved[label]:
                for led in self._of(label):
                    led.flash(SAVED)
            case events.Undid() | events.Redid():
                self.flash_all(UNDONE)
            case events.Fault():
                self.flash_all(FAULT)

    def _of(self, label: str | None) -> list[Led]:
        if label is None:
            return []
        return [led for led, own in self._by_class.items() if own() == label] + self._status

    def _show_state(self) -> None:
        label, classes = self._watcher.label, list(self._watcher.classes)
        patterns: dict[Led, Pattern] = dict.fromkeys(
            self._all, LOST if self._watcher.lost else DARK
        )
        if teaching := +self._unsaved:
            patterns |= dict.fromkeys(chain(*map(self._of, teaching)), TEACHING)
        else:
            patterns |= dict.fromkeys(self._of(label), RECOGNISED)
            if self._counts and label in classes:
                patterns |= dict.fromkeys(self._status, counting(classes.index(label) + 1))
        for led, pattern in patterns.items():
            led.show(pattern)
