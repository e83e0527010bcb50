"""Taking examples out of a store, a changeset at a time."""

import sqlite3
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing

from teachbox.errors import InputError, StoreError
from teachbox.store.changeset import MAX_STATES, Changeset, Cursor, ExampleData, ExampleState, Want
from teachbox.store.purge import last_erasure
from teachbox.store.store import Store

CHANGESET_BYTES = 2 << 20  # one ends with the take that passes this, or within it at double
STATE_BYTES = 2 * CHANGESET_BYTES // MAX_STATES  # what a state counts as
_TRAVELS = "(purged OR deleted_stamp != '')"  # SQL for all but an import that was undone unshared


def pack(store: Store, wants: deque[Want]) -> Changeset:
    """Take one changeset's worth off the front of `wants`."""
    with store.database.sharing() as db:
        return _pack(store, db, wants)


def pack_all(store: Store, *, media: bool) -> Generator[tuple[Changeset, bool], None, None]:
    """The whole store as it was at one moment. Each changeset says whether it is the last."""
    with store.database.reading() as db:
        rows = db.execute(f"SELECT id FROM examples WHERE {_TRAVELS} ORDER BY number")
        wants = deque(Want(example, True, media) for (example,) in rows)
        erasure, last = last_erasure(db), False
        while not last:
            if store.last_erasure() != erasure:  # it waits for this view to close
                raise StoreError(f"The store {store.folder} was purged meanwhile; export it again.")
            changeset, last = _pack(store, db, wants), not wants
            yield changeset, last


def changes(store: Store, after: Cursor, *, media: bool) -> tuple[list[ExampleState], Cursor]:
    """The next changeset's worth of states, and where they end."""
    travelling = f"SELECT id, sequence, number FROM examples WHERE {_TRAVELS}"
    query = (
        f"{travelling} AND sequence = ?1 AND number > ?2"
        f" UNION ALL {travelling} AND sequence > ?1 ORDER BY 2, 3"
    )
    with store.database.sharing() as db, closing(db.execute(query, after)) as rows:
        states = _states(store, db, (Want(example, True, media) for example, *_ in rows))
        if not states:
            return states, after
        [end] = db.execute("SELECT sequence, number FROM examples WHERE id = ?", [states[-1].id])
    return states, Cursor(*end)


def _states(store: Store, db: sqlite3.Connection, wants: Iterable[Want]) -> list[ExampleState]:
    """Of as many as fill a changeset. A forgotten example announces no body."""
    states: list[ExampleState] = []
    weight, previous_take = 0, None
    for want in wants:
        row = db.execute(
            "SELECT label, first_label, label_stamp, deleted, deleted_stamp, take, views,"
            " length(data) FROM examples LEFT JOIN media USING (number) WHERE id = ?",
            [want.id],
        ).fetchone()
        if row is None:
            raise InputError(f'There is no example "{want.id}".')
        label, first_label, label_stamp, deleted, deleted_stamp, take, views, media_size = row
        if weight >= CHANGESET_BYTES and take != previous_take:
            break
        size = views * store.codec.vector_size if want.body and take and not deleted else 0
        media = bool(size and want.media and media_size)
        size += media_size if media else 0
        labelling = (label, first_label, label_stamp)
        states.append(ExampleState(want.id, *labelling, bool(deleted), deleted_stamp, size, media))
        weight, previous_take = weight + STATE_BYTES + size, take
        if weight >= 2 * CHANGESET_BYTES:
            break
    return states


def _pack(store: Store, db: sqlite3.Connection, wants: deque[Want]) -> Changeset:
    states = _states(store, db, wants)
    for _ in states:
        wants.popleft()
    return Changeset(states, {state.id: _body(store, db, state) for state in states if state.size})


def _body(store: Store, db: sqlite3.Connection, state: ExampleState) -> ExampleData:
    *fields, checksum = db.execute(
        "SELECT take, burst, taught, region, source, codes,"
        " iif(?, (SELECT data FROM media WHERE number = examples.number), x''), checksum"
        " FROM examples LEFT JOIN vectors USING (number) WHERE id = ?",
        [state.media, state.id],
    ).fetchone()
    body = ExampleData(*fields)
    store.database.check_codes(body.codes, checksum)
    return body
