"""What every live source shares: no lag, noticing a loss, and opening the device again."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple, TypeAlias, cast

from teachbox.core.arrays import Picture, Sound
from teachbox.errors import SourceError
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.freezing import FreezeDetector


class Wait(NamedTuple):
    """Says that the next capture may take this long, even if that is more than the timeout."""

    seconds: float


# Data, or a function that makes it (None if it can't), which is called only for frames in use.
Capture: TypeAlias = Picture | Sound | Callable[[], Picture | None]
# Opens the device and yields what it captures, or None where some was missed. It frees the device
# when it is closed, and raises SourceError when the device fails.
Captures: TypeAlias = Generator[Capture | Wait | None, None, None]
Connect: TypeAlias = Callable[[], Captures]

_MISSING_INTERVAL = 0.5  # seconds
_LONGEST_START = 15.0  # seconds for which a device that is still opening is not called lost
_LONGEST_WAIT = 18.0  # seconds for which one that is slow is not
_FIRST_RETRY, _LAST_RETRY = 0.25, 4.0  # seconds
# In timeouts, of silence from the device:
OPENING = 4  # what a connection may take to open
_HUNG = OPENING + 2  # its thread is left behind, and another tries
_FATAL = 20  # the hung thread must be holding the device, which only an exit will free
_FROZEN = 10  # and of pictures that are all the same


class _Arrival(NamedTuple):
    capture: Capture
    time: float
    run: int  # equal for captures with no break between them


class LiveSource:
    """Reads a device on a thread of its own, from the moment that iteration starts.

    With no backlog, it yields only the newest capture. With one, it yields all of them in order,
    but drops those that wait if there are ever more than that.
    """

    live = True

    def __init__(
        self, name: str, connect: Connect, *, timeout: float, fps: float = 0, backlog: int = 0
    ) -> None:
        self.name = name
        self._connect = connect
        self._timeout = timeout
        self._interval = 1 / fps if fps else 0.0
        self._backlog = backlog
        self._closed = threading.Event()
        self._changed = threading.Condition()  # guards all that follows
        self._waiting: deque[_Arrival] = deque(maxlen=backlog or 1)
        self._run = 0
        self._reader: threading.Thread | None = None
        self._hung: list[threading.Thread] = []
        self._active = 0.0  # when the reader last showed life
        self._last_capture = 0.0
        self._expected = 0.0  # when the capture that the device said to wait for is overdue
        self._failure: str | None = None

    def __iter__(self) -> Iterator[Frame | MissingFrame]:
        due = self._last_capture = time.monotonic()
        # When the next MissingFrame is owed, if no frame comes.
        deadline = due + min(OPENING * self._timeout, _LONGEST_START)
        last_run = None
        reported = False
        is_frozen = FreezeDetector(_FROZEN * self._timeout)
        while True:
            self._closed.wait(due - time.monotonic())  # on `_changed`, each capture would wake it
            with self._changed:
                if self._closed.is_set():
                    return
                self._keep_reading()
                if not (self._waiting or (self._failure and not reported)):
                    self._changed.wait(min(deadline - time.monotonic(), _MISSING_INTERVAL))
                if self._closed.is_set():
                    return
                arrival = self._waiting.popleft() if self._waiting else None
                failure = self._failure
                if last_run is not None:
                    deadline = max(deadline, self._expected)
            now = time.monotonic()
            if arrival and (self._backlog or now - arrival.time < self._timeout):
                data = arrival.capture() if callable(arrival.capture) else arrival.capture
                if data is not None:
                    frozen = data.ndim == 3 and is_frozen(cast(Picture, data), arrival.time)
                    yield Frame(data, arrival.time, None, arrival.run == last_run, frozen)
                    last_run, reported = arrival.run, False
                    # Keeps to the beat through jitter, but never hurries to catch up.
                    due = max(due + self._interval, now + self._interval / 2)
                    ready = max(due, time.monotonic())
                    deadline = max(arrival.time + self._timeout, ready + _MISSING_INTERVAL)
                    continue
            if now >= deadline or (failure and not reported):
                yield MissingFrame(failure or f"Nothing usable is coming from {self.name}.")
                last_run, reported, deadline = None, True, now + _MISSING_INTERVAL

    def close(self) -> None:
        with self._changed:
            reader, self._reader = self._reader, None
            self._closed.set()
            self._waiting.clear()
            self._changed.notify_all()
        if reader:
            reader.join(1)  # a reader that is blocked frees the device when it times out

    def _keep_reading(self) -> None:
        now = time.monotonic()
        self._hung = [thread for thread in self._hung if thread.is_alive()]
        if self._hung and now - self._last_capture > _FATAL * self._timeout:
            raise SourceError(f"The driver of {self.name} hangs; start teachbox again to free it.")
        if self._reader and now - self._active > _HUNG * self._timeout + _LAST_RETRY:
            self._hung.append(self._reader)
            self._reader = None
        if not self._reader:
            self._active = now
            self._run += 1
            self._reader = threading.Thread(target=self._read, name=self.name, daemon=True)
            self._reader.start()

    def _dismissed(self) -> bool:
        return self._reader is not threading.current_thread()

    def _read(self) -> None:
        pause = _FIRST_RETRY
        while True:
            failure = f"{self.name} has ended."
            try:
                with closing(self._connect()) as captures:
                    expiry = math.inf
                    for capture in captures:
                        if isinstance(capture, Wait):
                            expiry = math.inf
                            if not self._wait_for(capture.seconds):
                                return
                            continue
                        # What ends a stall may be old: FFmpeg lets go of a last frame as it fails.
                        if not self._deliver(capture if time.monotonic() < expiry else None):
                            return
                        pause, expiry = _FIRST_RETRY, self._last_capture + self._timeout
            except SourceError as error:
                failure = str(error)
            except Exception as error:  # its text may quote an address, password and all
                failure = f"{self.name} failed with {type(error).__name__}."
            with self._changed:
                if self._dismissed():
                    return
                self._failure, self._active = failure, time.monotonic()
                self._run += 1
                self._changed.notify_all()
                if self._changed.wait_for(self._dismissed, pause):
                    return
            pause = min(2 * pause, _LAST_RETRY)

    def _wait_for(self, seconds: float) -> bool:
        """False once this thread is no longer wanted."""
        with self._changed:
            if self._dismissed():
                return False
            self._active = time.monotonic() + seconds
            self._expected = min(self._active, self._last_capture + _LONGEST_WAIT)
            return True

    def _deliver(self, capture: Capture | None) -> bool:
        """False once this thread is no longer wanted."""
        with self._changed:
            if self._dismissed():
                return False
            self._active = self._last_capture = time.monotonic()
            self._failure, self._expected = None, 0.0
            if capture is None:
                self._run += 1
                return True
            if 0 < self._backlog == len(self._waiting):
                self._waiting.clear()
                self._run += 1
            self._waiting.append(_Arrival(capture, self._last_capture, self._run))
            self._changed.notify_all()
            return True
