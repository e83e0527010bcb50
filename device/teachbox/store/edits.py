"""What each edit does to the catalogue. All go through an action, so that they can be undone."""

import secrets
import sqlite3
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from teachbox.core.kind import KINDS, Kind
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.store import kinds, slots
from teachbox.store.changeset import LAST_TIME, ExampleData, check_body, insert_body
from teachbox.store.journal import Action
from teachbox.store.records import Burst, Take

if TYPE_CHECKING:
    from teachbox.store.codec import Codec

Selector: TypeAlias = Literal["label", "take", "id"]

_NOUNS = {"label": "class", "take": "take", "id": "example"}
_PARTS = {"label": "class", "take": "a take of", "id": "an example of"}


def teach(
    action: Action, codec: "Codec", label: str, bursts: Sequence[Burst], region: Region
) -> Take | None:
    label = check_label(label)
    take, taught, size = _new_id(), min(max(int(time.time()), 0), LAST_TIME), 0
    action.describe(f'teach "{label}"')
    for burst in bursts:
        if burst.source and has_source(action.db, label, burst.source, region):
            continue
        if not size:
            kinds.lapse_if_stale(action, label)
        origin = (take, _new_id(), taught, str(region), burst.source)
        for example in burst.examples:
            body = ExampleData(*origin, codec.encode(example.vectors), example.media or b"")
            _insert(action, label, body, codec.vector_size)
            size += 1
    return Take(take, label, size, taught, str(region)) if size else None


def add_class(action: Action, label: str, slot: str | None) -> None:
    label = check_label(label)
    action.describe(f'add class "{label}"')
    kinds.lapse_if_stale(action, label)
    slots.offer(action.db, label)
    if slot:
        slots.write_slot(action.db, slot, slots.Slot(label, label))


def mark(action: Action, label: str, kind: Kind) -> None:
    label = check_label(label)
    if kind not in KINDS:
        raise InputError(f"A class is {' or '.join(KINDS)}, not {kind!r}.")
    action.describe(f'mark "{label}" as {kind}')
    if not slots.class_exists(action.db, label):
        if not slots.is_bound(action.db, label, slots.NAMED):
            raise InputError(f'There is no class "{label}".')
        slots.offer(action.db, label)  # or the mark would be that of no class
    kinds.set_kind(action, label, kind)


def rename(action: Action, old: str, new: str) -> int:
    db, old, new = action.db, check_label(old), check_label(new)
    selected = _select(db, "label", old, required=not slots.is_bound(db, old))
    if new != old:
        merging = slots.class_exists(db, new) or slots.is_bound(db, new, slots.NAMED)
        action.describe(f'merge "{old}" into "{new}"' if merging else f'rename "{old}" to "{new}"')
        kinds.lapse_if_stale(action, new)
        if not merging:
            kinds.set_kind(action, new, kinds.kind_of(db, old))
        action.relabel([(number, new, None) for number in selected])
        slots.move_slots(db, old, new, merging=merging)
        kinds.lapse(action, old)
    return len(selected)


def move(action: Action, by: Selector, value: str, label: str, within: str | None) -> int:
    label = check_label(label)
    selected = _select(action.db, by, value, within)
    sources = sorted(set(selected.values()))
    action.describe(f'move {_PARTS[by]} "{sources[0]}" to "{label}"')
    kinds.lapse_if_stale(action, label)
    action.relabel([(number, label, label) for number, old in selected.items() if old != label])
    for source in sources:
        kinds.lapse(action, source)
    return len(selected)


def forget(action: Action, by: Selector, value: str, within: str | None) -> int:
    value = check_label(value)
    offered = by == "label" and slots.is_bound(action.db, value, slots.ADDED)
    selected = _select(action.db, by, value, within, required=not offered)
    sources = sorted(set(selected.values())) or [value]
    action.describe(f'forget {_PARTS[by]} "{sources[0]}"')
    if offered:
        slots.withdraw_offer(action.db, value)
    action.set_deleted(list(selected), True)
    for source in sources:
        kinds.lapse(action, source)
    return len(selected)


def has_source(db: sqlite3.Connection, label: str, source: str, region: Region) -> bool:
    found = db.execute(
        "SELECT 1 FROM active WHERE source = ? AND +label = ? AND region = ?",  # + picks the index
        [source, label, str(region)],
    )
    return found.fetchone() is not None


def _insert(action: Action, label: str, body: ExampleData, vector_size: int) -> None:
    check_body(body, vector_size)
    [(number,)] = action.db.execute(
        "INSERT INTO examples (id, sequence, label, first_label, label_stamp, deleted,"
        " deleted_stamp) VALUES (?1, ?2, ?3, ?3, ?4, 0, ?4) RETURNING number",
        [_new_id(), action.change.sequence, label, action.change.stamp],
    )
    insert_body(action.db, number, body, vector_size)
    action.note_new(number, action.change.operation)


def _new_id() -> str:
    return secrets.token_hex(16)


def _select(
    db: sqlite3.Connection,
    by: Selector,
    value: str,
    within: str | None = None,
    required: bool = True,
) -> dict[int, str]:
    """The examples' labels, by their numbers."""
    rows = db.execute(
        f"SELECT number, label FROM active WHERE {by} = ? AND label = coalesce(?, label)",
        [check_label(value), within and check_label(within)],
    ).fetchall()
    if required and not rows:
        raise InputError(f'There is no {_NOUNS[by]} "{value}".')
    return dict(rows)
