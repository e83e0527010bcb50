"""Undo and redo, which are one operation: replace an action with its inverse."""

import sqlite3
from collections import Counter

from teachbox.errors import InputError
from teachbox.store import journal, regions
from teachbox.store.clock import operation_sql
from teachbox.store.journal import Action, Field, SlotEffect
from teachbox.store.records import Edit
from teachbox.store.slots import (
    ENTITY,
    NAMED,
    UNMERGED,
    Renamed,
    follow_examples,
    has_examples,
    read_slots,
    write_slot,
)

_FIELDS: tuple[Field, ...] = "label", "deleted"


def summary(db: sqlite3.Connection, *, redo: bool) -> str | None:
    action = journal.latest(db, undone=redo)
    row = db.execute("SELECT summary FROM journal WHERE action = ?", [action]).fetchone()
    return row[0] if row else None


def preview(db: sqlite3.Connection, *, redo: bool) -> Edit:
    """What `reverse` would do."""
    if (words := summary(db, redo=redo)) is None:
        raise InputError(f"There is nothing to {'redo' if redo else 'undo'}.")
    altered = " UNION ".join(
        f"SELECT effects.number FROM effects, examples WHERE {_standing(field)}"
        f" AND {field} != former_value AND take IS NOT NULL"
        for field in _FIELDS
    )
    action = journal.latest(db, undone=redo)
    [(examples,)] = db.execute(f"SELECT count(*) FROM ({altered})", {"action": action})
    return Edit(words, examples)


def reverse(db: sqlite3.Connection, *, redo: bool) -> Edit:
    """Take back the last action or undo, except where another device has since overruled it."""
    edit, action = preview(db, redo=redo), journal.latest(db, undone=redo)
    assert action is not None
    [(number, unshared)] = db.execute(
        "INSERT INTO journal (summary, undone, unshared) SELECT summary, NOT undone, unshared"
        " FROM journal WHERE action = ? RETURNING action, unshared",
        [action],
    )
    inverse = Action(db, number)
    renames = _reverse_slots(action, inverse)
    if db.execute("SELECT 1 FROM effects WHERE action = ?", [action]).fetchone():
        for field in _FIELDS:
            _reverse_field(action, inverse, field, unshared=unshared, redo=redo)
    _follow_ids(inverse, renames)
    journal.drop(db, [action])
    regions.adopt(db)
    return edit


def _reverse_slots(action: int, inverse: Action) -> Counter[Renamed]:
    """Returns the renames that reversing the action amounts to."""
    db = inverse.db
    slots, inverses = read_slots(db), {}
    for name, (former, new) in journal.slot_effects(db, action).items():
        now = slots.get(name)
        if (now and now.label) == (new and new.label):
            write_slot(db, name, former)
            inverses[name] = SlotEffect(now, former)
    journal.save_slot_effects(db, inverse.number, inverses)
    renames = db.execute(
        "SELECT first_label, label, former_value, count(*) FROM effects, examples"
        f" WHERE {_standing('label')} AND first_label = former_first_label GROUP BY 1, 2, 3",
        {"action": action},
    )
    # For the names that a config has begun to use since.
    counts = Counter({Renamed(*rename): count for *rename, count in renames})
    merged_into = {rename.new for rename in counts if has_examples(db, rename.new)}
    follow_examples(db, counts, merged_into, only=(NAMED, UNMERGED))
    return counts


def _follow_ids(inverse: Action, renames: Counter[Renamed]) -> None:
    """An id that a class was given since the action must not stay with a name that is now empty."""
    db, effects = inverse.db, journal.slot_effects(inverse.db, inverse.number)
    successors = {old: new for (_, old, new), _ in reversed(renames.most_common())}
    for name, slot in read_slots(db).items():
        if (
            name.startswith(ENTITY)
            and slot.label in successors
            and not has_examples(db, slot.label)
        ):
            effects[name] = SlotEffect(slot, slot._replace(label=successors[slot.label]))
            write_slot(db, name, effects[name].new)
    journal.save_slot_effects(db, inverse.number, effects)


def _reverse_field(
    action: int, inverse: Action, field: Field, *, unshared: bool, redo: bool
) -> None:
    """Put back the former values, and save the present ones in the inverse.

    A value gets a new counter, so that it wins in sync, but its old operation id, so that the
    action before this one still recognises it as its own. An import that sync has not yet seen
    gets its very stamps back instead, so that undoing it takes nothing from the file's owner.
    """
    operation = f"coalesce(nullif({operation_sql('former_stamp')}, ''), :operation)"
    stamp = "former_stamp" if unshared else f":counter || {operation}"
    written = stamp if unshared and not redo else f"stamp_after({stamp}, {field}_stamp)"
    also = "first_label = former_first_label," if field == "label" else ""
    change = inverse.change
    values = {"action": action, "inverse": inverse.number, "counter": change.counter}
    for sql in (
        f"INSERT INTO effects SELECT :inverse, effects.number, field, {operation_sql(stamp)},"
        f" {field}, first_label, {field}_stamp FROM effects, examples",
        f"UPDATE examples SET {field} = former_value, {also} {field}_stamp = {written},"
        " sequence = :sequence FROM effects",
    ):
        inverse.db.execute(f"{sql} WHERE {_standing(field)}", values | change._asdict())


def _standing(field: Field) -> str:
    """SQL for the effects of `:action` on that field which no later edit has overruled."""
    return (
        f"action = :action AND field = '{field}' AND effects.number = examples.number"
        f" AND {operation_sql(f'{field}_stamp')} = operation"
    )
