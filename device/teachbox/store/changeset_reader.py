"""Taking examples out of a store, a parcel at a time."""

import sqlite3
from collections import deque

from teachbox.errors import InputError
from teachbox.store.changeset import MAX_STATES, Changeset, ExampleData, ExampleState, Want
from teachbox.store.store import Store

CHANGESET_BYTES = 2 << 20  # a parcel ends with the take that passes this, or within it at double
STATE_BYTES = 2 * CHANGESET_BYTES // MAX_STATES  # what a state counts as


def outline(store: Store, db: sqlite3.Connection, wants: deque[Want]) -> list[ExampleState]:
    """Take one parcel's worth off the front of the wishes. A forgotten example has no body."""
    states: list[ExampleState] = []
    weight, previous_take = 0, None
    while wants and weight < 2 * CHANGESET_BYTES:
        want = wants[0]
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
        wants.popleft()
    return states


def pack(store: Store, db: sqlite3.Connection, wants: deque[Want]) -> Changeset:
    """Like `outline`, with the bodies."""
    states = outline(store, db, wants)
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
