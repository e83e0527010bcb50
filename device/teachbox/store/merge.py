"""Taking examples into a store. Merging is a union: any order, any number of times."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from teachbox.store import purge, undo
from teachbox.store.bindings import Renamed, follow_emptied, follow_examples
from teachbox.store.changeset import Changeset, ExampleState, Want, insert_body
from teachbox.store.clock import begin_change, clock_of, latest_change
from teachbox.store.store import Store

_RESTORE_LEAP = 1 << 20  # of the clock, past any edits that this device has yet to receive


class _LocalState(NamedTuple):
    """What the store has of an example."""

    number: int
    label_stamp: str
    label: str
    first_label: str
    deleted_stamp: str
    deleted: bool
    purged: bool
    body: bool
    media: bool

    # Values break ties, so that stores agree even on stamps that a faulty writer has reused.
    def older_label(self, state: ExampleState) -> bool:
        ours = self.label_stamp, self.label, self.first_label
        return ours < (state.label_stamp, state.label, state.first_label)

    def older_deleted(self, state: ExampleState) -> bool:
        return (self.deleted_stamp, self.deleted) < (state.deleted_stamp, state.deleted)

    def want(self, state: ExampleState) -> Want | None:
        """None if that state, and the body that it announces, bring nothing new."""
        body = state.size > 0 and (not self.body or (state.media and not self.media))
        news = body or state.purged or self.older_label(state) or self.older_deleted(state)
        return Want(state.id, body, state.media) if news and not self.purged else None


_ABSENT = _LocalState(0, "", "", "", "", False, False, False, False)


def wants_for(store: Store, states: Iterable[ExampleState]) -> list[Want]:
    """What this store lacks of what another has."""
    with store.database.reading() as db:
        return [want for state in states if (want := _local_state(db, state.id).want(state))]


def merge(store: Store, changesets: Iterable[Changeset], *, restore: bool = False) -> int:
    """Merge checked changesets, and count the examples that changed. `finish_purge` must follow.

    `restore` also puts their examples back as they were, in one action to undo.
    """
    changed, action = 0, 0
    for changeset in changesets:
        # A transaction for each, so that teaching goes on during a long import.
        with store.database.writing() as db:
            merged = merge_within(store, db, changeset)
            if restore:
                action = action or undo.begin_action(db, "restore a backup")
                merged |= _restore(db, changeset, action)
        changed += len(merged)
    return changed


def merge_within(store: Store, db: sqlite3.Connection, changeset: Changeset) -> set[str]:
    """Merge as part of a transaction, and return the ids that changed."""
    news = [(s, local) for s in changeset.states if (local := _local_state(db, s.id)).want(s)]
    if not news:
        return set()
    newest = max(max(state.label_stamp, state.deleted_stamp) for state, _ in news)
    change = begin_change(db, after_clock=clock_of(newest))
    renamed: Counter[Renamed] = Counter()
    renamed_before_arrival: Counter[Renamed] = Counter()
    purged = []
    for state, local in news:
        number = _merge_state(db, state, local, change.sequence)
        if state.purged:
            purged.append(number)
        elif body := changeset.bodies.get(state.id):
            if not local.body:
                insert_body(db, number, body, store.codec.vector_size)
            elif body.media and not local.media:
                db.execute("INSERT INTO media VALUES (?, ?)", [number, body.media])
        if local.older_label(state) and not state.deleted:
            if local is _ABSENT and state.label != state.first_label:
                first = state.first_label
                renamed_before_arrival[Renamed(first, first, state.label)] += 1
            renamed.update(_rename(local, state))
    if purged:
        purge.erase(db, purged, change)
        undo.drop_purged(db)
    follow_examples(db, renamed)
    follow_emptied(db, renamed + renamed_before_arrival)
    return {state.id for state, _ in news}


def _restore(db: sqlite3.Connection, changeset: Changeset, action: int) -> set[str]:
    """Stamp afresh the live examples of a merged changeset, and return the ids that this alters."""
    pairs = ((state, _local_state(db, state.id)) for state in changeset.states if state.size)
    live = [(state, local) for state, local in pairs if not local.purged]
    change = begin_change(db, after_clock=latest_change(db).clock + _RESTORE_LEAP)
    undo.relabel(db, action, change, [(at.number, s.label, s.first_label) for s, at in live])
    undo.set_deleted(db, action, change, [local.number for _, local in live], False)
    follow_examples(
        db, Counter(rename for state, local in live for rename in _rename(local, state))
    )
    return {state.id for state, local in live if local.deleted or local.label != state.label}


def _local_state(db: sqlite3.Connection, example: str) -> _LocalState:
    row = db.execute(
        "SELECT number, label_stamp, label, first_label, deleted_stamp, deleted, purged,"
        " take IS NOT NULL, number IN (SELECT number FROM media) FROM examples WHERE id = ?",
        [example],
    ).fetchone()
    return _LocalState._make(row) if row else _ABSENT


def _merge_state(
    db: sqlite3.Connection, state: ExampleState, local: _LocalState, sequence: int
) -> int:
    labelled = state if local.older_label(state) else local
    flagged = state if local.older_deleted(state) else local
    labelling = (labelled.label, labelled.first_label, labelled.label_stamp)
    [(number,)] = db.execute(
        "INSERT INTO examples (id, sequence, label, first_label, label_stamp, deleted,"
        " deleted_stamp) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE SET"
        " (sequence, label, first_label, label_stamp, deleted, deleted_stamp)"
        " = (?2, ?3, ?4, ?5, ?6, ?7) RETURNING number",
        [state.id, sequence, *labelling, flagged.deleted, flagged.deleted_stamp],
    )
    return int(number)


def _rename(local: _LocalState, state: ExampleState) -> list[Renamed]:
    """The rename between two states, if any; moving an example changes its first label too."""
    if local.first_label == state.first_label and local.label != state.label:
        return [Renamed(state.first_label, local.label, state.label)]
    return []
