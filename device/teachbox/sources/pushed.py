"""Pictures that are sent to the device one at a time, whenever there is one."""

import threading
import time
from collections import deque
from collections.abc import Iterator

from teachbox.errors import InputError
from teachbox.media.images import load_picture, turn
from teachbox.sources.base import Arrival, Frame, MissingFrame, Quiet
from teachbox.sources.settings import SourceSettings

_TICK_SECONDS = 0.25
_ENOUGH_DETAIL = 1920, 1080
_MAX_WAITING = 1000
_MAX_WAITING_BYTES = 64 << 20


def is_pushed(spec: str | None) -> bool:
    return spec is not None and (spec == "push" or spec.startswith("mqtt:"))


class PushedSource:
    """Yields every picture that it is given, in order, and `Quiet` in between."""

    live = True

    def __init__(self, name: str, settings: SourceSettings) -> None:
        self.name = name
        self.lost: str | None = None  # why nothing can reach it
        self._rotation = settings.rotation
        self._changed = threading.Condition()  # guards all that follows
        self._waiting: deque[tuple[bytes, str]] = deque()
        self._dropped = self._closed = False

    def decode(self, file: bytes, origin: str | None = None) -> Frame:
        picture = turn(load_picture(file, size=_ENOUGH_DETAIL), self._rotation)
        return Frame(picture, time.monotonic(), origin, continues=False)

    def put(self, file: bytes, origin: str) -> None:
        with self._changed:
            size = len(file) + sum(len(each) for each, _ in self._waiting)
            if len(self._waiting) < _MAX_WAITING and size <= _MAX_WAITING_BYTES:
                self._waiting.append((file, origin))
            else:
                self._dropped = True
            self._changed.notify()

    def __iter__(self) -> Iterator[Arrival]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed, _TICK_SECONDS)
                if self._closed:
                    return
                sent = self._waiting.popleft() if self._waiting else None
                dropped, self._dropped = self._dropped, False
            if dropped:
                yield Quiet(f"Pictures from {self.name} were dropped: too many or too large.")
            if sent:
                yield self._read(*sent)
            else:
                yield MissingFrame(self.lost) if self.lost else Quiet()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _read(self, file: bytes, origin: str) -> Arrival:
        try:
            return self.decode(file, origin)
        except InputError as error:
            return Quiet(f"{origin}: {error}")
