"""Which slot (a key, button or config name) stands for which class, even after renames."""

import sqlite3
from collections.abc import Mapping

from teachbox.core.labels import check_label
from teachbox.errors import StoreError
from teachbox.store.database import Database
from teachbox.store.slots import (
    NAMED,
    UNMERGED,
    Slot,
    has_examples,
    predates,
    read_slots,
    write_slot,
)


class Bindings:
    """For the slots that a device fills by itself. Those that an edit fills go through `Store`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, str]:
        with self._database.reading() as db:
            return dict(db.execute("SELECT slot, label FROM bindings"))

    def bind(self, slot: str, label: str) -> None:
        label = check_label(label)
        with self._database.writing() as db:
            write_slot(db, slot, Slot(label, label))

    def replace(self, prefix: str, labels: Mapping[str, str]) -> None:
        """Make these the only slots that begin with the prefix."""
        with self._database.writing() as db:
            db.execute("DELETE FROM bindings WHERE slot GLOB ?", [f"{prefix}*"])
            for slot, label in labels.items():
                write_slot(db, slot, Slot(label, label))

    def unbind(self, slot: str) -> None:
        with self._database.writing() as db:
            write_slot(db, slot, None)

    def follow(self, name: str, *, merges: bool = True) -> str:
        """What the class that a config calls `name` is called now, or was before a merge."""
        check_label(name)
        name = self._database.spelling(name)
        slot = (NAMED if merges else UNMERGED) + name
        with self._database.reading() as db:
            if row := db.execute("SELECT label FROM bindings WHERE slot = ?", [slot]).fetchone():
                return str(row[0])
        try:
            with self._database.writing() as db:
                label = _successor(db, name, merges)
                db.execute("INSERT OR IGNORE INTO bindings VALUES (?, ?, ?)", [slot, label, name])
        except StoreError:  # a full or read-only disk must still classify
            with self._database.reading() as db:
                label = _successor(db, name, merges)
        return label


def _successor(db: sqlite3.Connection, name: str, merges: bool) -> str:
    """The name itself while it is in use; else what most examples taught under it have become."""
    if has_examples(db, name):
        return name
    row = db.execute(
        "SELECT label, min(label_stamp) FROM active WHERE first_label = ?"
        " GROUP BY 1 ORDER BY count(*) DESC, 1",
        [name],
    ).fetchone()
    if row is None:  # it may have been renamed while it was empty
        return read_slots(db).get(NAMED + name, Slot(name, name)).label
    return row[0] if merges or not predates(db, *row) else name
