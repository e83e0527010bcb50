"""Recent events and unsure moments, kept in memory only, so that they can be taught afterwards."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias, get_args

from teachbox.core.event_ids import new_id
from teachbox.core.region import Region
from teachbox.live.events import Event, Purged, Reading, Sighting
from teachbox.live.watcher import Watcher

Kind: TypeAlias = Literal["event", "unsure", "asked"]

_KEPT = 12  # of each kind, so that a busy hour of one does not push out the others


@dataclass(frozen=True, slots=True)
class Moment:
    id: str
    kind: Kind
    reading: Reading
    region: Region
    noted: float  # time.monotonic()


class Moments:
    def __init__(self, watcher: Watcher) -> None:
        self.revision = 0
        self._watcher = watcher
        self._kept: dict[Kind, deque[Moment]] = {
            kind: deque(maxlen=_KEPT) for kind in get_args(Kind)
        }
        self._lock = threading.Lock()

    def on_event(self, event: Event) -> None:
        """A listener for the watcher."""
        match event:
            case Purged():
                self._clear()
            case Sighting(event_type, reading=Reading() as reading) if not self._watcher.teaching:
                if event_type != ("faulty" if self._watcher.pushed else "verdict"):
                    self.keep("unsure" if event_type == "unsure" else "event", reading, event.id)

    def keep(self, kind: Kind, reading: Reading, id: str | None = None) -> Moment:
        moment = Moment(id or new_id(), kind, reading, self._watcher.region, time.monotonic())
        with self._lock:
            self._kept[kind].append(moment)
            self.revision += 1
        return moment

    def recent(self) -> list[Moment]:
        """Events and unsure moments, newest first."""
        with self._lock:
            moments = [*self._kept["event"], *self._kept["unsure"]]
        return sorted(moments, key=lambda moment: -moment.noted)

    def find(self, id: str) -> Moment | None:
        with self._lock:
            return next((each for each in chain(*self._kept.values()) if each.id == id), None)

    def drop(self, moment: Moment) -> None:
        with self._lock:
            others = [each for each in self._kept[moment.kind] if each is not moment]
            self._kept[moment.kind] = deque(others, _KEPT)
            self.revision += 1

    def _clear(self) -> None:
        """Any of them may show what was erased."""
        with self._lock:
            for moments in self._kept.values():
                moments.clear()
            self.revision += 1
