"""Purging: first from the tables, then from every byte of the store's files."""

import sqlite3
from collections.abc import Sequence

from teachbox.errors import StoreError
from teachbox.store import traces
from teachbox.store.clock import Change, begin_change
from teachbox.store.database import SEGMENTS, Database
from teachbox.store.drafts import remove_drafts
from teachbox.store.history import erasing
from teachbox.store.kinds import write_kind
from teachbox.store.settings import read_setting, write_setting

FORGOTTEN = "deleted AND label_stamp != ''"  # SQL for the examples that a purge would erase

_ERASED, _REWRITTEN = "erased", "scrubbed"  # settings: the sequence number of a purge


def erase_forgotten(db: sqlite3.Connection) -> int:
    """Erase the forgotten examples, and count them. `finish_purge` must follow."""
    numbers = [number for (number,) in db.execute(f"SELECT number FROM examples WHERE {FORGOTTEN}")]
    names = traces.remove(db, numbers, asked_here=True)
    if numbers or names:
        change = begin_change(db)
        for name in names:
            write_kind(db, change, name, "ordinary")
        _erase(db, numbers, change)
    return len(numbers)


def erase_as_told(db: sqlite3.Connection, numbers: Sequence[int], change: Change) -> None:
    """Erase what was purged on another device. `finish_purge` must follow."""
    traces.remove(db, numbers, asked_here=False)
    _erase(db, numbers, change)
    db.executemany("UPDATE examples SET purged = 1 WHERE number = ?", zip(numbers))


def _erase(db: sqlite3.Connection, numbers: Sequence[int], change: Change) -> None:
    """Leave only their ids. Those of an import that was undone unshared may yet arrive again."""
    for table in "vectors", "media":
        db.executemany(f"DELETE FROM {table} WHERE number = ?", zip(numbers))
    db.executemany(
        "REPLACE INTO examples (number, id, sequence, label, first_label, label_stamp, deleted,"
        " deleted_stamp, purged) SELECT number, id, ?, '', '', '', 1, '', deleted_stamp != ''"
        " FROM examples WHERE number = ?",
        ((change.sequence, number) for number in numbers),
    )
    write_setting(db, _ERASED, change.sequence)


def last_erasure(db: sqlite3.Connection) -> int:
    """Whatever was derived from the store before this sequence number may hold purged data."""
    return read_setting(db, _ERASED) or 0


def finish_purge(database: Database) -> None:
    """Rewrite the files if an erasure is outstanding, even one from before a power cut."""
    with database.reading() as db:
        erased = last_erasure(db)
        if erased <= (read_setting(db, _REWRITTEN) or 0):
            return
    try:
        remove_drafts(database.folder)
        erasing.purge(database)
        for segment in (database.folder / SEGMENTS).glob("*"):
            segment.unlink(missing_ok=True)
        with database.connection(to_write=True) as db:
            _empty_log(db)
            db.execute("VACUUM")  # SQLite zeroes deleted rows, but not copies left by page splits
            _empty_log(db)
    except (StoreError, OSError) as error:
        raise StoreError(
            f"Purged examples are gone from {database.folder}, but traces may remain in its files "
            "until `teachbox purge` is run with the store idle and room for a second copy of it."
        ) from error
    with database.writing() as db:
        write_setting(db, _REWRITTEN, erased)


def _empty_log(db: sqlite3.Connection) -> None:
    [(busy, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        raise StoreError("Another program is still reading old pages from the log.")
