"""Recent events and unsure moments, kept in memory only, so that they can be taught afterwards."""

import math
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias, get_args

from teachbox.core.arrays import Vector
from teachbox.core.region import Region
from teachbox.live.events import Changed, Event, Purged, Reading
from teachbox.live.watcher import Watcher

Kind: TypeAlias = Literal["event", "unsure", "asked"]

_KEPT = 12  # of each kind, so that a busy hour of one does not push out the others
_SURE = 0.6
_ALIKE = 0.9  # cosine
_UNSURE_GAP_SECONDS = 2.0  # doubles while the same doubt lasts, so that it takes few places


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
        self.latest: Reading | None = None  # silence aside, so that a knock can be asked about
        self._watcher = watcher
        self._kept: dict[Kind, deque[Moment]] = {
            kind: deque(maxlen=_KEPT) for kind in get_args(Kind)
        }
        self._lock = threading.Lock()
        self._doubted: Vector | None = None
        self._doubted_at = -math.inf
        self._repeats = 0  # of the present doubt

    def on_event(self, event: Event) -> None:
        """A listener for the watcher."""
        reading = self._watcher.reading
        if isinstance(event, Purged):
            self._clear()
        elif reading is None or reading.sample.vector is None or self._watcher.teaching:
            self._repeats = 0
        elif isinstance(event, Changed) and event.label is not None and not event.resumed:
            self.keep("event", reading)
        elif isinstance(event, Reading):
            self.latest = event
            if _is_unsure(event):
                self._doubt(event, reading.sample.vector)
            else:
                self._repeats = 0

    def keep(self, kind: Kind, reading: Reading) -> Moment:
        moment = Moment(secrets.token_hex(8), kind, reading, self._watcher.region, time.monotonic())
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
            self.latest = self._doubted = None
            self.revision += 1

    def _doubt(self, reading: Reading, vector: Vector) -> None:
        if self._doubted is not None and not _alike(vector, self._doubted):
            self._repeats = 0
        due = self._doubted_at + _UNSURE_GAP_SECONDS * 2**self._repeats
        if vector is not self._doubted and time.monotonic() >= due:
            self._doubted, self._doubted_at = vector, time.monotonic()
            self._repeats += 1
            self.keep("unsure", reading)


def _alike(one: Vector, other: Vector) -> bool:
    return bool(one @ other >= _ALIKE * math.sqrt((one @ one) * (other @ other)))


def _is_unsure(reading: Reading) -> bool:
    prediction = reading.prediction
    if prediction is None:
        return False
    return prediction.confidence < _SURE or (prediction.label is None and reading.label is None)
