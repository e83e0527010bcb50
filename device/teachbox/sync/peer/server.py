"""The side of a pair that is called. The web server checks the token and passes the bytes."""

import io
import sqlite3
import time
from collections import deque
from contextlib import suppress

import msgspec

from teachbox.errors import InputError, StoreError, TeachboxError
from teachbox.store import Store, purge
from teachbox.store.changeset import MAX_STATES, ExampleState, Want
from teachbox.store.changeset_reader import outline, pack
from teachbox.store.clock import Change, includes
from teachbox.store.merge import merge, wants_for
from teachbox.sync.bundle import BundleReader, small_bundle
from teachbox.sync.peer.protocol import MAX_MESSAGE_BYTES, Cursor, Mark, Reply, Request
from teachbox.sync.settings import SyncSettings

__all__ = ["MAX_MESSAGE_BYTES", "answer", "changes", "lately_called", "take_bundle"]

_CALLED = "remote:called"
_LATELY_SECONDS = 600


def answer(store: Store, settings: SyncSettings, message: bytes) -> bytes:
    """Blocks, and is safe from any thread."""
    try:
        request = msgspec.msgpack.decode(message, type=Request)
    except (ValueError, RecursionError, msgspec.DecodeError):
        refusal = "The request is malformed; give both devices the same version of teachbox."
        return msgspec.msgpack.encode(Reply(store.model, refusal=refusal))
    try:
        reply = _reply(store, settings, request)
    except TeachboxError as error:
        reply = Reply(store.model, refusal=str(error))
    return msgspec.msgpack.encode(reply)


def lately_called(store: Store, seconds: float = _LATELY_SECONDS) -> bool:
    return bool(abs(time.time() - (store.setting(_CALLED) or 0)) < seconds)


def changes(
    store: Store, db: sqlite3.Connection, after: Cursor, *, media: bool
) -> tuple[list[ExampleState], Cursor]:
    """The next parcel's worth of states, and where they end."""
    rows = db.execute(
        "SELECT id, sequence, number FROM examples WHERE sequence = ?1 AND number > ?2 UNION ALL"
        " SELECT id, sequence, number FROM examples WHERE sequence > ?1 ORDER BY 2, 3 LIMIT ?3",
        [*after, MAX_STATES],
    ).fetchall()
    states = outline(store, db, deque(Want(example, True, media) for example, *_ in rows))
    return states, Cursor(*rows[len(states) - 1][1:]) if states else after


def take_bundle(store: Store, data: bytes, name: str) -> tuple[int, int]:
    """Merge a small bundle. Counts the examples in it, and those that changed."""
    bundle = BundleReader(io.BytesIO(data), name)
    bundle.require(store.model)
    changeset = bundle.only_changeset()
    with store.database.writing() as db:
        return len(changeset.states), len(merge(store, db, changeset))


def _reply(store: Store, settings: SyncSettings, request: Request) -> Reply:
    reply = Reply(store.model)
    flags = settings.pull_only, settings.media
    with store.database.reading() as db:
        if (mark := request.mark) and not (mark[3:] == flags and includes(db, Change(*mark[:3]))):
            return reply
        reply.wants = wants_for(db, request.states)
        if request.after is not None and not settings.pull_only:
            reply.states, reply.after = changes(store, db, request.after, media=settings.media)
        if request.wants:
            if settings.pull_only:
                raise InputError("This device is pull-only.")
            allowed = (w._replace(media=w.media and settings.media) for w in request.wants)
            reply.bundle = small_bundle(store.model, pack(store, db, deque(allowed)))
    if request.bundle:
        take_bundle(store, request.bundle, "from a paired device")
        purge.finish_purge(store.database)
    if not lately_called(store, _LATELY_SECONDS / 2):
        with suppress(StoreError):  # a full or read-only disk can still give
            store.set_setting(_CALLED, time.time())
    reply.mark = Mark(*store.latest_change(), *flags)
    return reply
