"""Which slot (a key, button or config name) stands for which class, even after renames."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from teachbox.core.labels import check_label
from teachbox.errors import StoreError
from teachbox.store.database import Database


class Renamed(NamedTuple):
    """What a rename did to one example."""

    first_label: str
    old: str
    new: str


class Bindings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, str]:
        with self._database.reading() as db:
            return dict(db.execute("SELECT slot, label FROM bindings"))

    def bind(self, slot: str, label: str) -> None:
        with self._database.writing() as db:
            db.execute("REPLACE INTO bindings VALUES (?1, ?2, ?2)", [slot, check_label(label)])

    def unbind(self, slot: str) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM bindings WHERE slot = ?", [slot])

    def follow(self, name: str) -> str:
        """What the class that a config calls `name` is called now."""
        slot = f"name:{check_label(name)}"
        with self._database.reading() as db:
            if row := db.execute("SELECT label FROM bindings WHERE slot = ?", [slot]).fetchone():
                return str(row[0])
        try:
            with self._database.writing() as db:
                label = _successor(db, name)
                db.execute("INSERT OR IGNORE INTO bindings VALUES (?, ?, ?)", [slot, label, name])
        except StoreError:  # a full or read-only disk must still classify
            with self._database.reading() as db:
                label = _successor(db, name)
        return label


def move_slots(db: sqlite3.Connection, old: str, new: str) -> list[tuple[str, str, str]]:
    """Returns each slot that moved, with both labels."""
    moved = db.execute("UPDATE bindings SET label = ? WHERE label = ? RETURNING slot", [new, old])
    return [(slot, old, new) for (slot,) in moved]


def follow_examples(db: sqlite3.Connection, renames: Counter[Renamed]) -> None:
    """Move each slot along with the examples that were first taught under its own name."""
    slots = db.execute("SELECT slot, first_label, label FROM bindings").fetchall()
    successors = {(first, old): new for (first, old, new), _ in reversed(renames.most_common())}
    for slot, first, label in slots:
        if new := successors.get((first, label)):
            db.execute("UPDATE bindings SET label = ? WHERE slot = ?", [new, slot])


def follow_emptied(db: sqlite3.Connection, renames: Counter[Renamed]) -> None:
    """Move the slots of each class that renames have left empty to where most of it went."""
    for (_, old, new), _ in renames.most_common():
        if not _in_use(db, old):
            move_slots(db, old, new)


def _in_use(db: sqlite3.Connection, label: str) -> bool:
    return db.execute("SELECT 1 FROM active WHERE label = ?", [label]).fetchone() is not None


def _successor(db: sqlite3.Connection, label: str) -> str:
    """The label itself while it is in use; else what most examples taught under it have become."""
    if _in_use(db, label):
        return label
    row = db.execute(
        "SELECT label FROM active WHERE first_label = ? GROUP BY 1 ORDER BY count(*) DESC, 1",
        [label],
    ).fetchone()
    return row[0] if row else label
