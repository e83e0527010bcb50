"""The record of what each edit changed, from which it can be undone."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from teachbox.store.clock import Change, begin_change
from teachbox.store.slots import Slot, read_slots

UNDO_DEPTH = 1000

Field: TypeAlias = Literal["label", "deleted"]


class SlotEffect(NamedTuple):
    former: Slot | None
    new: Slot | None


class Action:
    """One step of undo, as one transaction adds to it."""

    def __init__(self, db: sqlite3.Connection, number: int) -> None:
        self.db = db
        self.number = number

    @cached_property
    def change(self) -> Change:
        """Begun on first use, so that an edit of slots alone wakes neither index nor sync."""
        return begin_change(self.db)

    def note(self, field: Field, writes: Iterable[tuple[int, str]]) -> None:
        """Save a field of numbered examples, each before an operation overwrites it."""
        self.db.executemany(
            f"INSERT INTO effects SELECT ?1, number, '{field}', ?3, {field}, first_label,"
            f" {field}_stamp FROM examples WHERE number = ?2"
            " ON CONFLICT DO UPDATE SET operation = excluded.operation",
            ((self.number, *write) for write in writes),
        )

    def note_new(self, number: int, operation: str) -> None:
        """Save that an example was not there: as deleted, with no stamp."""
        self.db.execute(
            "INSERT INTO effects VALUES (?, ?, 'deleted', ?, 1, NULL, '')",
            [self.number, number, operation],
        )

    def relabel(self, labels: Sequence[tuple[int, str, str | None]]) -> None:
        """Give each numbered example a label, and a first label unless that is None."""
        self.note("label", ((number, self.change.operation) for number, *_ in labels))
        self.db.executemany(
            "UPDATE examples SET label = ?2, first_label = coalesce(?3, first_label),"
            " label_stamp = stamp_after(?4, label_stamp), sequence = ?5 WHERE number = ?1",
            ((*row, self.change.stamp, self.change.sequence) for row in labels),
        )

    def set_deleted(self, numbers: Sequence[int], deleted: bool) -> None:
        self.note("deleted", ((number, self.change.operation) for number in numbers))
        self.db.executemany(
            "UPDATE examples SET deleted = ?, deleted_stamp = stamp_after(?, deleted_stamp),"
            " sequence = ? WHERE number = ?",
            ((deleted, self.change.stamp, self.change.sequence, number) for number in numbers),
        )

    def describe(self, summary: str) -> None:
        """An action that is carried on keeps the summary that it has."""
        self.db.execute(
            "UPDATE journal SET summary = ? WHERE action = ? AND summary = ''",
            [summary, self.number],
        )


@contextmanager
def recording(
    db: sqlite3.Connection, *, carry_on: int | None = None, unshared: bool = False
) -> Iterator[Action]:
    """Record an edit as a new action, or as more of `carry_on` while that is the latest.

    One that changes nothing is not kept. Any other leaves nothing to redo.
    """
    number = latest(db, undone=False)
    if number is None or number != carry_on:
        [(number,)] = db.execute(
            "INSERT INTO journal (unshared) VALUES (?) RETURNING action", [unshared]
        )
    before = read_slots(db)
    yield Action(db, number)
    after, effects = read_slots(db), slot_effects(db, number)
    for name in before.keys() | after.keys():
        if before.get(name) != after.get(name):
            former = effects[name].former if name in effects else before.get(name)
            effects[name] = SlotEffect(former, after.get(name))
    save_slot_effects(db, number, effects)
    if is_empty(db, number):
        drop(db, [number])
        return
    drop(db, [action for (action,) in db.execute("SELECT action FROM journal WHERE undone = 1")])
    if db.execute("SELECT count(*) FROM journal").fetchone()[0] > UNDO_DEPTH:
        drop(db, db.execute("SELECT min(action) FROM journal").fetchone())


def latest(db: sqlite3.Connection, *, undone: bool) -> int | None:
    """The action that is next to undo, or of the undone ones, to redo."""
    [(action,)] = db.execute("SELECT max(action) FROM journal WHERE undone = ?", [undone])
    return None if action is None else int(action)


def slot_effects(db: sqlite3.Connection, action: int) -> dict[str, SlotEffect]:
    [(text,)] = db.execute("SELECT slots FROM journal WHERE action = ?", [action])
    return msgspec.json.decode(text, type=dict[str, SlotEffect])


def save_slot_effects(db: sqlite3.Connection, action: int, effects: dict[str, SlotEffect]) -> None:
    text = msgspec.json.encode(effects)
    db.execute("UPDATE journal SET slots = ? WHERE action = ?", [text, action])


def is_empty(db: sqlite3.Connection, action: int) -> bool:
    found = db.execute("SELECT 1 FROM effects WHERE action = ?", [action]).fetchone()
    return not (found or slot_effects(db, action))


def drop(db: sqlite3.Connection, actions: Sequence[int]) -> None:
    for table in "journal", "effects":
        db.executemany(f"DELETE FROM {table} WHERE action = ?", zip(actions))


def has_unshared(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM journal WHERE unshared AND NOT undone").fetchone() is not None


def share(db: sqlite3.Connection) -> None:
    """Sync is about to rely on the stamps as they are, so no undo may lower them again."""
    db.execute("UPDATE journal SET unshared = 0 WHERE unshared AND NOT undone")
