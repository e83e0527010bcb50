"""What a press means, and when it can't have been a person's."""

import logging
from abc import ABC, abstractmethod
from asyncio import TimerHandle
from collections.abc import Callable
from typing import NamedTuple

from teachbox.controls.debounce import Debouncer
from teachbox.controls.lights import ARMED, FAULT, NEW_CLASS, Lights
from teachbox.controls.pins import Pins
from teachbox.live.requests import Hold
from teachbox.live.watcher import Watcher
from teachbox.util.loop_thread import LoopThread

log = logging.getLogger(__name__)

_REST_SECONDS = 10.0  # of being left alone, which earn a button one more press
_TAP_SECONDS = 0.4
_NEW_CLASS_SECONDS = 10.0  # within which a hold must follow the tap
_LONG_PRESS_SECONDS = 1.0
_STUCK_SECONDS = 6.0
_PRESSED_AT_START = "is pressed at the start, and is ignored until it lets go"
_LAST_CLASS = "one-button"  # a binding, so that it follows renames and outlasts a restart


class Wiring(NamedTuple):
    """What all the buttons of one watcher share."""

    watcher: Watcher
    thread: LoopThread
    lights: Lights
    pins: Pins


class Button(ABC):
    """Presses are rate-limited by a token bucket that only rest refills, against loose wires."""

    allowance = 30

    def __init__(self, wiring: Wiring, pin: int) -> None:
        self._watcher, self._thread, self._lights, pins = wiring
        self._pin = pin
        self._presses_left = float(self.allowance)
        self._released_at = self._thread.now()
        self._down = self._distrusted = False
        self._timer: TimerHandle | None = None
        self._hold: Hold | None = None
        if Debouncer(self._thread, pins, pin, self._change).closed:
            self._thread.post(self._distrust, _PRESSED_AT_START)

    @abstractmethod
    def _press(self) -> None: ...

    def _release(self) -> None:
        hold, self._hold = self._hold, None
        if hold:
            hold.release()

    def _change(self, closed: bool) -> None:
        if not closed:
            self._released_at = self._thread.now()
            if self._timer:
                self._timer.cancel()
            if self._down:
                self._down = False
                self._release()
            return
        earned = (self._thread.now() - self._released_at) / _REST_SECONDS
        presses = min(self._presses_left + earned, self.allowance)
        self._presses_left = max(presses - 1, 0)
        if presses < 1:
            self._distrust(f"chatters, and is ignored until it rests for {_REST_SECONDS:.0f} s")
        else:
            self._down, self._distrusted = True, False
            self._press()

    def _if_held(self, seconds: float, call: Callable[[], None]) -> None:
        self._timer = self._thread.after(seconds, call)

    def _teach(self, choose_label: Callable[[], str]) -> None:
        with self._watcher.reporting_faults():
            self._hold = self._watcher.hold(choose_label())

    def _distrust(self, why: str) -> None:
        self._lights.flash_all(FAULT)
        if not self._distrusted:
            self._distrusted = True
            log.warning("%s: The button on GPIO %d %s.", self._watcher.name, self._pin, why)


class ClassButton(Button):
    """Teaches its class for as long as it is held."""

    def __init__(self, wiring: Wiring, pin: int, claim_label: Callable[[], str]) -> None:
        self._claim_label = claim_label
        super().__init__(wiring, pin)

    def _press(self) -> None:
        self._teach(self._claim_label)


class OneButton(Button):
    """A hold adds to the last class; after a tap, it starts a new one. A tap alone does nothing."""

    _tapping = False
    _new_until = 0.0

    def _press(self) -> None:
        self._tapping = True
        self._if_held(_TAP_SECONDS, self._held)

    def _held(self) -> None:
        self._tapping = False
        self._teach(self._claim_label)

    def _release(self) -> None:
        super()._release()
        if self._tapping:
            self._new_until = self._thread.now() + _NEW_CLASS_SECONDS
            self._lights.flash_all(NEW_CLASS)

    def _claim_label(self) -> str:
        bindings = self._watcher.box.store.bindings
        label = bindings.all().get(_LAST_CLASS)
        if label is None or self._thread.now() < self._new_until:
            untaught = (name for name, size in self._watcher.classes.items() if not size)
            label = next(untaught, None) or self._watcher.class_list.new_label()
            bindings.bind(_LAST_CLASS, label)
            self._new_until = 0.0
        return label


class LongPressButton(Button):
    """For undo and redo. Acts on a long press's release, which no bounce or jam can give."""

    allowance = 5
    _armed = False

    def __init__(self, wiring: Wiring, pin: int, act: Callable[[], object]) -> None:
        self._act = act
        super().__init__(wiring, pin)

    def _press(self) -> None:
        self._if_held(_LONG_PRESS_SECONDS, self._arm)

    def _arm(self) -> None:
        self._armed = True
        self._lights.flash_all(ARMED)
        self._if_held(_STUCK_SECONDS - _LONG_PRESS_SECONDS, self._jam)

    def _jam(self) -> None:
        self._armed = False
        self._distrust("seems stuck, so its press is ignored")

    def _release(self) -> None:
        if self._armed:
            self._armed = False
            self._act()
