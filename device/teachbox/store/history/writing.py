"""Adding entries, and dropping the oldest to stay within the limits."""

import shutil
import sqlite3
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from teachbox.core.event_ids import first_at, time_of
from teachbox.errors import StoreError
from teachbox.store.history.file import QUARTER_SECONDS, connected
from teachbox.store.history.settings import HistorySettings

_ENTRY_BYTES = 150  # about, without media
_MEDIA_BYTES = 100_000  # at most, usually
_LEFT_FREE_BYTES = 50_000_000  # so that history is not what keeps a take from being saved


class Series(NamedTuple):
    watcher: str
    event_type: str
    label: str  # a class's id, or empty
    best: str


class Media(NamedTuple):
    region: str
    sample: bytes  # the crop or clip
    frame: bytes | None


class NewEntry(NamedTuple):
    id: int
    series: Series
    fields: Mapping[str, Any]
    media: Media | None

    @property
    def size(self) -> int:
        media = self.media
        return _ENTRY_BYTES + (len(media.sample) + len(media.frame or b"") if media else 0)


def batch_size(limits: HistorySettings) -> int:
    """How many pictures one transaction may add or drop without taking much of the room."""
    return max(_journal_bytes(limits) // (4 * _MEDIA_BYTES), 1)


def add(folder: Path, entries: Sequence[NewEntry], limits: HistorySettings) -> None:
    """On disk on return. With no entries, it only applies the limits."""
    with connected(folder, create=bool(entries)) as db:
        _expire(db, limits)
        _make_room(db, limits, sum(entry.size for entry in entries))
        if entries and shutil.disk_usage(folder).free < _LEFT_FREE_BYTES:
            raise StoreError(f"The disk of {folder} is nearly full.")
        for entry in entries:
            _insert(db, entry)


def _insert(db: sqlite3.Connection, entry: NewEntry) -> None:
    db.execute("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?, ?, ?)", entry.series)
    quarter = int(time_of(entry.id) // QUARTER_SECONDS)
    db.execute(
        "INSERT OR IGNORE INTO entries SELECT ?, series, ?, ? FROM series"
        " WHERE (watcher, event_type, label, best) = (?, ?, ?, ?)",
        [entry.id, quarter, msgspec.json.encode(entry.fields), *entry.series],
    )
    if entry.media:
        db.execute("INSERT OR IGNORE INTO media VALUES (?, 0, ?, ?, ?)", [entry.id, *entry.media])


def _expire(db: sqlite3.Connection, limits: HistorySettings) -> None:
    expiry = first_at(time.time() - limits.days * 86_400)
    for table in "media", "entries":
        while _drop_oldest(db, table, limits, before=expiry):
            pass


def _make_room(db: sqlite3.Connection, limits: HistorySettings, wanted: int) -> None:
    """Pictures go first, so that counts reach far back, until the entries alone take half."""
    room = limits.megabytes * 1e6 - _journal_bytes(limits)
    while _size(db) + wanted > room:
        [(entries,)] = db.execute("SELECT total(entries) FROM counts")
        tables = ("entries", "media") if entries * _ENTRY_BYTES > room / 2 else ("media", "entries")
        if not any(_drop_oldest(db, table, limits) for table in tables):
            return


def _drop_oldest(
    db: sqlite3.Connection, table: str, limits: HistorySettings, before: int = 2**63 - 1
) -> bool:
    """One short transaction's worth. Returns whether there was anything."""
    batch = batch_size(limits)
    # Entries take their media along, so those bound the step too.
    for bounding, rows in ("media", batch), (table, batch * _MEDIA_BYTES // (4 * _ENTRY_BYTES)):
        bound = db.execute(f"SELECT id FROM {bounding} ORDER BY id LIMIT 1 OFFSET ?", [rows])
        before = min([before, *(bound.fetchone() or ())])
    with db:
        return db.execute(f"DELETE FROM {table} WHERE id < ?", [before]).rowcount > 0


def _journal_bytes(limits: HistorySettings) -> int:
    """The part of the limit that is set aside for SQLite's journal."""
    return int(min(limits.megabytes / 4, 8) * 1e6)


def _size(db: sqlite3.Connection) -> int:
    [(size,)] = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return int(size)
