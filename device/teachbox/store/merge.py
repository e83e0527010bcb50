"""Taking examples into a store. Merging is a union: any order, any number of times."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from teachbox.store import journal, purge, regions
from teachbox.store.changeset import Changeset, ExampleState, Want, check_body, insert_body
from teachbox.store.clock import begin_change, clock_of, latest_change, operation_of
from teachbox.store.journal import Action
from teachbox.store.kinds import count_examples, is_mark, lapse, mark_number
from teachbox.store.slots import Renamed, follow_emptied, follow_examples, predates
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

_News: TypeAlias = list[tuple[ExampleState, _LocalState]]


def wants_for(store: Store, states: Iterable[ExampleState]) -> list[Want]:
    """What this store lacks of what another has."""
    with store.database.sharing() as db:
        return [want for state in states if (want := _local_state(db, state.id).want(state))]


def merge(
    store: Store, changeset: Changeset, then: Callable[[sqlite3.Connection], None] = lambda _: None
) -> int:
    """Merge what sync has brought. Counts the examples that changed; `finish_merge` must follow.

    `then` is part of the same transaction.
    """
    with store.database.writing() as db:
        journal.share(db)
        changed = merge_within(store, db, changeset)
        then(db)
    return count_examples(changed)


def finish_merge(store: Store) -> None:
    """Once all has arrived, a new store takes its region, and purges are completed."""
    with store.database.reading() as db:
        due = not regions.is_chosen(db) and store.database.writable and regions.taught(db)
    if due:
        with store.database.writing() as db:
            regions.adopt(db)
    store.finish_purge()


def import_changesets(store: Store, changesets: Iterable[Changeset], *, restore: bool) -> int:
    """Merge a file as one edit. `restore` also puts its examples and marks back as they were."""
    changed, classes = 0, store.classes()
    with store.one_edit("restore a backup" if restore else "import a file"):
        for changeset in changesets:
            if purges := [state for state in changeset.states if state.purged]:
                with store.database.writing() as db:  # beyond undo, so outside the journal
                    changed += len(merge_within(store, db, Changeset(purges, {})))
            # A transaction for each, so that teaching goes on during a long import.
            with store.editing(unshared=True) as action:
                merged = merge_within(store, action.db, changeset, action)
                if restore:
                    merged |= _restore(action, changeset)
            changed += count_examples(merged)
        with store.editing(unshared=True) as action:
            regions.adopt(action.db)
            for label in classes:
                lapse(action, label)
    store.finish_purge()
    return changed


def merge_within(
    store: Store, db: sqlite3.Connection, changeset: Changeset, action: Action | None = None
) -> set[str]:
    """Merge within a transaction, and an import's action. Returns the ids that changed."""
    for state in changeset.states:
        if is_mark(state.id):
            mark_number(db, state.id)
    news = [(s, local) for s in changeset.states if (local := _local_state(db, s.id)).want(s)]
    if not news:
        return set()
    newest = max(max(state.label_stamp, state.deleted_stamp) for state, _ in news)
    change = begin_change(db, after_clock=clock_of(newest))
    if action:
        _note_overwritten(action, news)
    purged = []
    for state, local in news:
        number = _merge_state(db, state, local, change.sequence)
        if state.purged:
            purged.append(number)
        elif body := changeset.bodies.get(state.id):
            if not local.body:
                check_body(body, size := store.codec.vector_size)  # the model may have changed
                insert_body(db, number, body, size)
            elif body.media and not local.media:
                db.execute("INSERT INTO media VALUES (?, ?)", [number, body.media])
        if action and local is _ABSENT:
            action.note_new(number, operation_of(state.deleted_stamp))
    if purged:
        purge.erase_as_told(db, purged, change)
    _follow_renames(db, news)
    return {state.id for state, _ in news}


def _note_overwritten(action: Action, news: _News) -> None:
    held = [(state, at) for state, at in news if at is not _ABSENT]
    # What a purge has left of an undone import has no label to go back to.
    relabelled = ((s, at) for s, at in held if at.label_stamp and at.older_label(s))
    action.note("label", ((at.number, operation_of(s.label_stamp)) for s, at in relabelled))
    flagged = ((s, at) for s, at in held if at.older_deleted(s))
    action.note("deleted", ((at.number, operation_of(s.deleted_stamp)) for s, at in flagged))


def _follow_renames(db: sqlite3.Connection, news: _News) -> None:
    renamed: Counter[Renamed] = Counter()
    renamed_before_arrival: Counter[Renamed] = Counter()
    stamps: dict[str, str] = {}  # of the last rename to each label
    for state, local in news:
        if local.older_label(state) and not state.deleted:
            if state.label != state.first_label:
                stamps[state.label] = max(stamps.get(state.label, ""), state.label_stamp)
                if local is _ABSENT:
                    first = state.first_label
                    renamed_before_arrival[Renamed(first, first, state.label)] += 1
            renamed.update(_rename(local, state))
    merged_into = {label for label, stamp in stamps.items() if predates(db, label, stamp)}
    follow_examples(db, renamed, merged_into)
    follow_emptied(db, renamed + renamed_before_arrival, merged_into)


def _restore(action: Action, changeset: Changeset) -> set[str]:
    """Stamp afresh what is live in a merged changeset, and return the ids that this alters."""
    db = action.db
    pairs = ((s, _local_state(db, s.id)) for s in changeset.states if s.size or is_mark(s.id))
    live = [(state, local) for state, local in pairs if not local.purged]
    action.change = begin_change(db, after_clock=latest_change(db).clock + _RESTORE_LEAP)
    action.relabel([(local.number, state.label, state.first_label) for state, local in live])
    action.set_deleted([local.number for state, local in live if state.size], False)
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
