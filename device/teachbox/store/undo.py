"""Edits that can be taken back, and taking them back."""

import sqlite3
from collections import Counter
from collections.abc import Sequence

import msgspec

from teachbox.errors import InputError
from teachbox.store.bindings import Renamed, follow_examples
from teachbox.store.clock import Change, begin_change, new_operation, operation_sql
from teachbox.store.database import read_setting, write_setting
from teachbox.store.records import Undone

UNDO_DEPTH = 1000
REGION = "region"  # a setting that teaching moves, and which undo restores like a binding


def begin_action(
    db: sqlite3.Connection, summary: str, moved_slots: Sequence[tuple[str, str, str]] = ()
) -> int:
    [(action,)] = db.execute(
        "INSERT INTO actions (summary, bindings) VALUES (?, ?) RETURNING action",
        [summary, msgspec.json.encode(moved_slots)],
    )
    for table in "actions", "effects":
        db.execute(f"DELETE FROM {table} WHERE action <= ?", [action - UNDO_DEPTH])
    return int(action)


def action_of_take(db: sqlite3.Connection, take: str) -> int | None:
    """The latest action, if it is the one that taught this take."""
    row = db.execute(
        "SELECT action FROM effects JOIN active USING (number)"
        " WHERE take = ? AND action = (SELECT max(action) FROM actions)"
        " AND field = 'deleted' AND former_value = 1",
        [take],
    ).fetchone()
    return row[0] if row else None


def retitle(db: sqlite3.Connection, action: int, summary: str) -> None:
    db.execute("UPDATE actions SET summary = ? WHERE action = ?", [summary, action])


def note_taught(db: sqlite3.Connection, action: int, change: Change) -> None:
    """Record new examples as if they had been deleted until now."""
    db.execute(
        "INSERT INTO effects SELECT ?, number, 'deleted', ?, 1, NULL, ? FROM examples"
        " WHERE sequence = ?",
        [action, change.operation, new_operation(), change.sequence],
    )


def relabel(
    db: sqlite3.Connection,
    action: int,
    change: Change,
    labels: Sequence[tuple[int, str, str | None]],
) -> None:
    """Give each numbered example a label, and a first label unless that is None."""
    _note(db, action, change, "label", [number for number, *_ in labels])
    db.executemany(
        "UPDATE examples SET label = ?2, first_label = coalesce(?3, first_label),"
        " label_stamp = stamp_after(?4, label_stamp), sequence = ?5 WHERE number = ?1",
        ((*row, change.stamp, change.sequence) for row in labels),
    )


def set_deleted(
    db: sqlite3.Connection, action: int, change: Change, numbers: Sequence[int], deleted: bool
) -> None:
    _note(db, action, change, "deleted", numbers)
    db.executemany(
        "UPDATE examples SET deleted = ?, deleted_stamp = stamp_after(?, deleted_stamp),"
        " sequence = ? WHERE number = ?",
        ((deleted, change.stamp, change.sequence, number) for number in numbers),
    )


def undo(db: sqlite3.Connection) -> Undone:
    """Take back the last action, except where another device has since overruled it.

    A restored value gets a new counter, so that it wins in sync, but its old operation id, so that
    the action before this one still recognises it as its own.
    """
    last = db.execute("SELECT * FROM actions ORDER BY action DESC LIMIT 1").fetchone()
    if last is None:
        raise InputError("There is nothing to undo.")
    action, summary, moved_slots = last
    renames = db.execute(
        f"SELECT first_label, label, former_value FROM examples, effects WHERE {_standing('label')}"
        " AND first_label = former_first_label",
        {"action": action},
    )
    follow_examples(db, Counter(map(Renamed._make, renames)))
    for slot, former, new in msgspec.json.decode(moved_slots):
        if slot == REGION and read_setting(db, REGION) == new:
            write_setting(db, REGION, former)
        db.execute(
            "UPDATE bindings SET label = ? WHERE slot = ? AND label = ?", [former, slot, new]
        )
    change = begin_change(db)
    for field, also in ("label", "first_label = former_first_label,"), ("deleted", ""):
        db.execute(
            f"UPDATE examples SET {field} = former_value, {also} sequence = :sequence,"
            f" {field}_stamp = stamp_after(:counter || former_operation, {field}_stamp)"
            f" FROM effects WHERE {_standing(field)}",
            {"action": action, "counter": change.counter, "sequence": change.sequence},
        )
    for table in "actions", "effects":
        db.execute(f"DELETE FROM {table} WHERE action = ?", [action])
    [(count,)] = db.execute("SELECT count(*) FROM examples WHERE sequence = ?", [change.sequence])
    return Undone(summary, count)


def clear(db: sqlite3.Connection) -> None:
    for table in "actions", "effects":
        db.execute(f"DELETE FROM {table}")


def drop_purged(db: sqlite3.Connection) -> None:
    """Erase what the undo log says of purged examples. Emptied actions still take their turn."""
    actions = db.execute(
        "DELETE FROM effects WHERE (SELECT purged FROM examples WHERE number = effects.number)"
        " RETURNING action"
    )
    for (action,) in set(actions):
        if not db.execute("SELECT 1 FROM effects WHERE action = ?", [action]).fetchone():
            db.execute(
                "REPLACE INTO actions (action, summary) VALUES (?, 'edit examples since purged')",
                [action],
            )


def _note(
    db: sqlite3.Connection, action: int, change: Change, field: str, numbers: Sequence[int]
) -> None:
    db.executemany(
        f"REPLACE INTO effects SELECT ?, number, '{field}', ?, {field}, first_label,"
        f" {operation_sql(f'{field}_stamp')} FROM examples WHERE number = ?",
        ((action, change.operation, number) for number in numbers),
    )


def _standing(field: str) -> str:
    """SQL for the effects of `:action` on that field which no later edit has overruled."""
    return (
        f"action = :action AND field = '{field}' AND effects.number = examples.number"
        f" AND {operation_sql(f'{field}_stamp')} = operation"
    )
