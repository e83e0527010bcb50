"""Writes a watcher's sightings into its store's history, off the live loop."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Self

from teachbox.core.prediction import is_faulty
from teachbox.errors import StoreError
from teachbox.live.backlog import Backlog
from teachbox.live.events import Event, Purged, Sighting
from teachbox.live.watcher import Watcher
from teachbox.store.class_ids import class_ids
from teachbox.store.history import erasing, writing
from teachbox.store.history.settings import HistorySettings
from teachbox.store.history.writing import Media, NewEntry, Series

_MAX_WAITING = 500
# A scene that is always unsure must not push out the events: a few at once, then one now and then.
_UNSURE_AT_ONCE = 10
_UNSURE_GAP_SECONDS = 600.0


class HistoryWriter(ExitStack):
    def __init__(self, watcher: Watcher, settings: HistorySettings) -> None:
        super().__init__()
        self._watcher = watcher
        self._store = watcher.box.store
        self._settings = settings
        self._backlog = Backlog(
            f"The history of {watcher.name}",
            self._write,
            limit=_MAX_WAITING,
            batch=writing.batch_size(settings),
            closing_seconds=20,
        )
        self._unsure_booked = 0.0  # until when the unsure moments so far have used up their share
        # Used on the backlog's thread:
        self._ids: dict[str, str] = {}
        self._trouble: str | None = None

    def __enter__(self) -> Self:
        self.enter_context(self._backlog)
        self.callback(self._watcher.subscribe(self._on_event))
        return self

    @property
    def written(self) -> Future[None]:
        """Done when all events so far are on disk, or have failed to get there."""
        return self._backlog.done

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Sighting) and event.event_type == "unsure":
            now = time.monotonic()
            booked = max(self._unsure_booked, now) + _UNSURE_GAP_SECONDS
            if booked - now > _UNSURE_AT_ONCE * _UNSURE_GAP_SECONDS:
                return
            self._unsure_booked = booked
        if isinstance(event, Sighting | Purged):
            self._backlog.put(event)

    def _write(self, events: Sequence[Event]) -> None:
        try:
            entries = [self._entry(event) for event in events if isinstance(event, Sighting)]
            writing.add(self._store.folder, entries, self._settings)
            if any(isinstance(event, Purged) for event in events):
                self._ids.clear()
                erasing.purge(self._store.database)  # again, for what was waiting at the time
        except StoreError as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                self._watcher.report_fault(f"History is not being written. {error}")
        else:
            if entries:
                self._trouble = None

    def _entry(self, sighting: Sighting) -> NewEntry:
        fields = dict(sighting.answer)
        label, best = (self._class_id(fields.pop(name)) for name in ("label", "best"))
        if is_faulty(fields["flaw"]):  # filed under its class, though it was given no label
            label, fields["label"] = best, None
        series = Series(self._watcher.name, sighting.event_type, label, best)
        return NewEntry(int(sighting.id, 16), series, fields, self._media(sighting))

    def _class_id(self, label: str | None) -> str:
        """A class that has been renamed since the event is known by the id that it had."""
        if label is not None and self._store.count_bursts(label, up_to=1):
            self._ids |= class_ids(self._store.bindings, [label])
        return self._ids.get(label or "", "")

    def _media(self, sighting: Sighting) -> Media | None:
        if not (self._settings.media and sighting.reading):
            return None
        sample = sighting.reading.sample
        frame = None if sighting.picture is None else sighting.jpeg()
        return Media(str(sample.region), self._watcher.box.modality.encode(sample) or b"", frame)
