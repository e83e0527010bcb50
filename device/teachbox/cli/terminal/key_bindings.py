"""What each key does in `run`."""

import time
from collections.abc import Sequence

from teachbox.live.class_list import KEYS
from teachbox.live.requests import Hold
from teachbox.live.watcher import Watcher

_REPEAT_SECONDS = 0.7  # a held key starts to repeat within this time


class Keys:
    def __init__(self, watchers: Sequence[Watcher]) -> None:
        self.watchers = watchers
        self.focus = watchers[0]
        self._hold: Hold | None = None
        self._last = "", 0.0

    def press(self, key: str) -> None:
        now = time.monotonic()
        repeated = key == self._last[0] and now - self._last[1] < _REPEAT_SECONDS
        self._last = key, now
        with self.focus.reporting_faults():
            if key in map(str, KEYS):
                self._teach(int(key), repeated)
            elif key.lower() == "u" and not repeated:
                self.focus.undo()
            elif key.lower() == "r" and not repeated:
                self.focus.redo()
            elif key == "\t":
                self.focus = self.watchers[self.watchers.index(self.focus) - len(self.watchers) + 1]

    def _teach(self, key: int, repeated: bool) -> None:
        """A terminal reports no release, so a take lasts a while after each press or repeat."""
        watcher = self.focus
        if (hold := self._own_take()) and hold.label == watcher.class_list.keys().get(key):
            hold.keep_for(watcher.take_seconds)
        elif not repeated:
            if hold:
                watcher.end_hold()
            self._hold = watcher.hold(watcher.class_list.claim_key(key), watcher.take_seconds)

    def _own_take(self) -> Hold | None:
        return self._hold if self._hold is self.focus.current_hold else None
