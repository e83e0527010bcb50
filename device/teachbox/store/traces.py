"""What the journal and the slots still say of examples and classes that are being purged."""

import sqlite3
from collections.abc import Sequence

import msgspec

from teachbox.store import journal
from teachbox.store.kinds import mark_id
from teachbox.store.regions import REGION
from teachbox.store.slots import ADDED, NAMED, UNMERGED, Slot, read_slots, write_slot

_LISTED = "(SELECT value FROM json_each(?))"
_ON_MARK = "(SELECT take IS NULL FROM examples WHERE number = effects.number)"


def remove(db: sqlite3.Connection, numbers: Sequence[int], *, asked_here: bool) -> set[str]:
    """Call before the examples are erased. Returns the names that nothing bears any more.

    An action that is left with nothing to undo is dropped. A purge from elsewhere only blanks it,
    or the next undo would fall on some older edit unawares.
    """
    erased = _json(numbers)
    names = _lost_names(db, erased, _stray_names(db) if asked_here else set())
    touched = _delete_effects(db, f"number IN {_LISTED}", erased)
    touched |= _delete_effects(db, f"former_value IN {_LISTED} AND NOT {_ON_MARK}", _json(names))
    marks = f"number IN (SELECT number FROM examples WHERE id IN {_LISTED})"
    touched_otherwise = _delete_effects(db, marks, _json(set(map(mark_id, names))))
    for name, slot in read_slots(db).items():
        if name != REGION and names.intersection(slot):
            write_slot(db, name, _without(names, name, slot))
    for action, summary in db.execute("SELECT action, summary FROM journal").fetchall():
        if _scrub(db, action, summary, names):
            touched_otherwise.add(action)
    spent = [action for action in touched if not _has_examples(db, action)]
    spent += [action for action in touched_otherwise - touched if journal.is_empty(db, action)]
    if asked_here:
        journal.drop(db, spent)
    else:
        db.executemany("DELETE FROM effects WHERE action = ?", zip(spent))
        blank = "UPDATE journal SET summary = 'edit examples since purged', slots = '{}'"
        db.executemany(f"{blank} WHERE action = ?", zip(spent))
    return names


def _lost_names(db: sqlite3.Connection, erased: str, strays: set[str]) -> set[str]:
    """A name that the erased examples only once had stays while another's history needs it."""

    def names(sql: str) -> set[str]:
        return {name for row in db.execute(sql, [erased]) for name in row}

    def histories(which: str) -> set[str]:
        return names(
            "SELECT DISTINCT former_value FROM effects"
            f" WHERE field = 'label' AND number {which} {_LISTED} AND NOT {_ON_MARK}"
        )

    offered = {slot.label for name, slot in read_slots(db).items() if name.startswith(ADDED)}
    last = names(f"SELECT DISTINCT label FROM examples WHERE number IN {_LISTED}")
    earlier = names(f"SELECT DISTINCT first_label FROM examples WHERE number IN {_LISTED}")
    earlier |= histories("IN") | strays
    borne = names(
        "SELECT DISTINCT label, first_label FROM examples"
        f" WHERE take IS NOT NULL AND number NOT IN {_LISTED}"
    )
    return (last | (earlier - histories("NOT IN"))) - borne - offered - {""}


def _stray_names(db: sqlite3.Connection) -> set[str]:
    """Those that may have no example at all: of keys and entities, and of forgotten classes."""
    slots = {name: slot.label for name, slot in read_slots(db).items() if name != REGION}
    configured = {label for name, label in slots.items() if name.startswith((NAMED, UNMERGED))}
    return (set(slots.values()) - configured) | {
        former.label
        for (action,) in db.execute("SELECT action FROM journal WHERE NOT undone").fetchall()
        for name, (former, new) in journal.slot_effects(db, action).items()
        if name.startswith(ADDED) and former and not new
    }


def _scrub(db: sqlite3.Connection, action: int, summary: str, names: set[str]) -> bool:
    """Take the names out of an action's summary and slots. Returns whether it had any."""
    effects = journal.slot_effects(db, action)
    kept = {
        name: effect
        for name, effect in effects.items()
        if not any(names.intersection(slot or ()) for slot in effect)
    }
    words = summary
    for name in names:
        words = words.replace(f'"{name}"', "an erased class")
    if (kept, words) == (effects, summary):
        return False
    journal.save_slot_effects(db, action, kept)
    db.execute("UPDATE journal SET summary = ? WHERE action = ?", [words, action])
    return True


def _without(names: set[str], name: str, slot: Slot) -> Slot | None:
    if slot.label in names:
        return None
    return slot if name.startswith((NAMED, UNMERGED)) else Slot(slot.label, slot.label)


def _delete_effects(db: sqlite3.Connection, condition: str, listed: str) -> set[int]:
    rows = db.execute(f"DELETE FROM effects WHERE {condition} RETURNING action", [listed])
    return {action for (action,) in rows}


def _has_examples(db: sqlite3.Connection, action: int) -> bool:
    found = db.execute(f"SELECT 1 FROM effects WHERE action = ? AND NOT {_ON_MARK}", [action])
    return found.fetchone() is not None


def _json(values: Sequence[int] | set[str]) -> str:
    return msgspec.json.encode(values).decode()
