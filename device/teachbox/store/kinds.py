"""The kind of each class.

A kind is held in a *mark*: a row of `examples` with no body, whose id is a digest of the class's
label, and whose own label is the kind. So it is stamped, merged, exported and undone as any label
is, and a device that knows nothing of kinds, or not of this one, passes it on unharmed.
"""

import hashlib
import sqlite3
from collections.abc import Iterable

from teachbox.core.kind import KINDS, Kind
from teachbox.store.clock import FIRST_STAMP, Change
from teachbox.store.journal import Action
from teachbox.store.slots import class_exists

_PREFIX = "0" * 12  # of a mark's id


def mark_id(label: str) -> str:
    return (_PREFIX + hashlib.sha256(label.encode()).hexdigest())[:32]


def is_mark(id: str) -> bool:
    return id.startswith(_PREFIX)


def count_examples(ids: Iterable[str]) -> int:
    return sum(not is_mark(id) for id in ids)


def kind_of(db: sqlite3.Connection, label: str) -> Kind:
    row = db.execute("SELECT label FROM examples WHERE id = ?", [mark_id(label)]).fetchone()
    return next((kind for kind in KINDS if row == (kind,)), "ordinary")


def mark_number(db: sqlite3.Connection, id: str) -> int:
    """A mark that is missing is first made as ordinary, with a stamp that any other beats."""
    db.execute(
        "INSERT OR IGNORE INTO examples (id, sequence, label, first_label, label_stamp, deleted,"
        " deleted_stamp) VALUES (?1, 0, 'ordinary', 'ordinary', ?2, 0, ?2)",
        [id, FIRST_STAMP],
    )
    return int(db.execute("SELECT number FROM examples WHERE id = ?", [id]).fetchone()[0])


def set_kind(action: Action, label: str, kind: Kind) -> None:
    if kind_of(action.db, label) != kind:
        action.relabel([(mark_number(action.db, mark_id(label)), kind, kind)])


def write_kind(db: sqlite3.Connection, change: Change, label: str, kind: Kind) -> None:
    """Like `set_kind`, but outside the journal."""
    if kind_of(db, label) != kind:
        db.execute(
            "UPDATE examples SET label = ?1, first_label = ?1, sequence = ?2,"
            " label_stamp = stamp_after(?3, label_stamp) WHERE number = ?4",
            [kind, change.sequence, change.stamp, mark_number(db, mark_id(label))],
        )


def lapse(action: Action, label: str) -> None:
    """A class that is gone loses its kind, so that its name can start afresh."""
    if not class_exists(action.db, label):
        set_kind(action, label, "ordinary")


def lapse_if_stale(action: Action, label: str) -> None:
    """Before a name is used again, since an undo or a sync can end a class and leave its mark.

    A name that no example has ever had keeps it: that class was marked elsewhere while empty.
    """
    db = action.db
    if kind_of(db, label) != "ordinary" and not class_exists(db, label):
        used = "SELECT 1 FROM examples WHERE take IS NOT NULL AND ? IN (label, first_label)"
        if db.execute(used, [label]).fetchone():
            set_kind(action, label, "ordinary")
