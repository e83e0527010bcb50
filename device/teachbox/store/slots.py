"""How slots (keys, buttons and config names) move when their classes do."""

import sqlite3
import time
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from teachbox.store.regions import REGION
from teachbox.store.settings import read_setting, write_setting

ADDED = "added:"  # a class that is on offer even while it has no examples
DEALT = "dealt:"  # the key that a class had last, whether or not that is bound to it
ENTITY = "entity:"  # a class's id, in Home Assistant and in history
NAMED = "name:"  # a name in a config
UNMERGED = "unmerged:"  # the same, but it stays behind when its class is merged into another
_STAYING = UNMERGED, DEALT


class Slot(NamedTuple):
    label: str
    first_label: str  # the name that it was bound by


class Renamed(NamedTuple):
    """What a rename did to one example."""

    first_label: str
    old: str
    new: str


def read_slots(db: sqlite3.Connection) -> dict[str, Slot]:
    """All that an edit can change and that stays on this device, so the region too."""
    slots = {name: Slot(*rest) for name, *rest in db.execute("SELECT * FROM bindings")}
    region = read_setting(db, REGION)
    return slots | ({REGION: Slot(region, "")} if region else {})


def write_slot(db: sqlite3.Connection, name: str, slot: Slot | None) -> None:
    if name == REGION:
        write_setting(db, REGION, slot and slot.label)
    elif slot:
        db.execute("REPLACE INTO bindings VALUES (?, ?, ?)", [name, *slot])
    else:
        db.execute("DELETE FROM bindings WHERE slot = ?", [name])


def has_examples(db: sqlite3.Connection, label: str) -> bool:
    return db.execute("SELECT 1 FROM active WHERE label = ?", [label]).fetchone() is not None


def predates(db: sqlite3.Connection, label: str, stamp: str) -> bool:
    """Whether the class was there before a rename with this stamp, which then was a merge."""
    found = db.execute("SELECT 1 FROM active WHERE label = ? AND label_stamp < ?", [label, stamp])
    return found.fetchone() is not None


def is_bound(db: sqlite3.Connection, label: str, prefix: str = "") -> bool:
    found = db.execute(
        "SELECT 1 FROM bindings WHERE label = ? AND slot GLOB ?", [label, f"{prefix}*"]
    )
    return found.fetchone() is not None


def class_exists(db: sqlite3.Connection, label: str) -> bool:
    return has_examples(db, label) or is_bound(db, label, ADDED)


def offer(db: sqlite3.Connection, label: str) -> None:
    if not is_bound(db, label, ADDED):
        write_slot(db, f"{ADDED}{time.time_ns():016x}", Slot(label, label))


def withdraw_offer(db: sqlite3.Connection, label: str) -> None:
    db.execute("DELETE FROM bindings WHERE label = ? AND slot GLOB ?", [label, f"{ADDED}*"])


def move_slots(db: sqlite3.Connection, old: str, new: str, *, merging: bool) -> None:
    db.execute(
        "UPDATE bindings SET label = ? WHERE label = ?"
        " AND NOT (? AND (slot GLOB ? OR slot GLOB ?))",
        [new, old, merging, *(f"{prefix}*" for prefix in _STAYING)],
    )


def follow_examples(
    db: sqlite3.Connection,
    renames: Counter[Renamed],
    merged_into: Container[str] = (),
    only: str | tuple[str, ...] = "",
) -> None:
    """Move each slot along with the examples that were first taught under its own name."""
    slots = db.execute("SELECT slot, first_label, label FROM bindings").fetchall()
    successors = {(first, old): new for (first, old, new), _ in reversed(renames.most_common())}
    for slot, first, label in slots:
        new = successors.get((first, label))
        if new and slot.startswith(only) and not (new in merged_into and slot.startswith(_STAYING)):
            db.execute("UPDATE bindings SET label = ? WHERE slot = ?", [new, slot])


def follow_emptied(
    db: sqlite3.Connection, renames: Counter[Renamed], merged_into: Container[str]
) -> None:
    """Move the slots of each class that renames have left empty to where most of it went."""
    for (_, old, new), _ in renames.most_common():
        if not has_examples(db, old):
            move_slots(db, old, new, merging=new in merged_into)
