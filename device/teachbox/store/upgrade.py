"""From store format 1 to format 2, within one transaction."""

import re
import sqlite3
from collections.abc import Iterable

import msgspec

from teachbox.core.labels import normal_label, received_label
from teachbox.store import journal, regions
from teachbox.store.clock import CLOCK_DIGITS, begin_change
from teachbox.store.journal import Action, SlotEffect
from teachbox.store.kinds import set_kind, write_kind
from teachbox.store.slots import ADDED, NAMED, Slot, has_examples, read_slots, write_slot

_BACKGROUND = "background:"  # the slots in which format 1 kept its marks


def format1_background(db: sqlite3.Connection) -> set[str]:
    """The background classes of a store that can't be written to, and so is still in format 1."""
    return {slot.label for name, slot in read_slots(db).items() if name.startswith(_BACKGROUND)}


def upgrade(db: sqlite3.Connection, schema: Iterable[str]) -> None:
    db.execute("ALTER TABLE effects RENAME TO old_effects")
    for statement in schema:
        if re.search(r"CREATE (TABLE|INDEX) (journal|effects)", statement):
            db.execute(statement)
    db.create_function("normal", 1, lambda label: label and received_label(label))
    actions = [
        (action, summary, msgspec.json.decode(moves, type=list[tuple[str, str, str]]))
        for action, summary, moves in db.execute("SELECT * FROM actions ORDER BY action")
    ]
    marks = _marks_over_time(db, [moves for *_, moves in actions])
    _normalise_examples(db)
    _normalise_slots(db)
    db.execute(
        "INSERT INTO effects SELECT action, number, field, operation,"
        " iif(field = 'label', normal(former_value), former_value), normal(former_first_label),"
        " ? || former_operation FROM old_effects",
        ["0" * CLOCK_DIGITS],
    )
    for label in marks[0]:
        write_kind(db, begin_change(db), label, "background")
    for (number, summary, moves), before, after in zip(actions, marks, marks[1:], strict=False):
        db.execute("INSERT INTO journal (action, summary) VALUES (?, ?)", [number, _words(summary)])
        journal.save_slot_effects(db, number, _slot_effects(db, moves))
        for label in before ^ after:
            set_kind(Action(db, number), label, "background" if label in after else "ordinary")
    if db.execute("SELECT 1 FROM active").fetchone():
        regions.choose(db, regions.current(db))
    for table in "actions", "old_effects":
        db.execute(f"DROP TABLE {table}")


def _marks_over_time(
    db: sqlite3.Connection, actions: list[list[tuple[str, str, str]]]
) -> list[set[str]]:
    """The background classes before each action, and after the last. Renames moved the marks."""
    slots = {name: slot.label for name, slot in read_slots(db).items()}
    spellings = {label for (label,) in db.execute("SELECT DISTINCT label FROM examples") if label}
    known = spellings | {label for name, label in slots.items() if name.startswith((ADDED, NAMED))}
    marks = {n: label for n, label in slots.items() if n.startswith(_BACKGROUND) and label in known}
    taught = {label for label in spellings if has_examples(db, label)}

    def background() -> set[str]:
        """Of spellings that now become one class, none that gave events falls silent."""
        marked = set(marks.values())
        return set(map(received_label, marked)) - set(map(received_label, taught - marked))

    states = [background()]
    for moves in reversed(actions):
        moved = {name: former for name, former, new in moves if marks.get(name) == new}
        marks |= moved
        states.append(background() if moved else states[-1])
    return states[::-1]


def _normalise_examples(db: sqlite3.Connection) -> None:
    """The stamps stay, since every device that is upgraded comes to the same spelling."""
    rows = db.execute("SELECT label FROM examples UNION SELECT first_label FROM examples")
    if odd := [label for (label,) in rows if label and label != received_label(label)]:
        db.execute(
            "WITH odd AS (SELECT value FROM json_each(?))"
            " UPDATE examples SET label = normal(label), first_label = normal(first_label),"
            " sequence = ? WHERE label IN odd OR first_label IN odd",
            [msgspec.json.encode(odd).decode(), begin_change(db).sequence],
        )


def _normalise_slots(db: sqlite3.Connection) -> None:
    slots = db.execute("DELETE FROM bindings RETURNING slot, normal(label), normal(first_label)")
    for name, *labels in slots.fetchall():
        if not name.startswith(_BACKGROUND):
            write_slot(db, _slot_name(name), Slot(*labels))


def _slot_effects(
    db: sqlite3.Connection, moves: list[tuple[str, str, str]]
) -> dict[str, SlotEffect]:
    slots = read_slots(db)
    return {
        _slot_name(name): SlotEffect(
            *(Slot(received_label(each), slot.first_label) for each in move)
        )
        for name, *move in moves
        if (slot := slots.get(_slot_name(name)))
    }


def _slot_name(name: str) -> str:
    return NAMED + received_label(name.removeprefix(NAMED)) if name.startswith(NAMED) else name


def _words(summary: str) -> str:
    """Format 1 named takes and examples by their ids, and classes as they were typed."""
    summary = re.sub(r'^forget take "\w+"$', "forget a take", summary)
    summary = re.sub(r'^forget example "\w+"$', "forget an example", summary)
    return re.sub(r'"([^"]*)"', lambda quoted: f'"{normal_label(quoted[1])}"', summary)
