"""The side of a pair that is called. The web server checks the token and passes the bytes."""

import io
import time
from collections import deque
from contextlib import suppress

import msgspec

from teachbox.errors import InputError, StoreError, TeachboxError
from teachbox.store import Store
from teachbox.store.changeset_reader import changes, pack
from teachbox.store.clock import Change
from teachbox.store.merge import finish_merge, merge, wants_for
from teachbox.sync.bundle import BundleReader, small_bundle
from teachbox.sync.peer.protocol import Mark, Reply, Request
from teachbox.sync.settings import SyncSettings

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


def take_bundle(store: Store, data: bytes, name: str) -> tuple[int, int]:
    """Merge a small bundle. Counts the examples in it, and those that changed."""
    bundle = BundleReader(io.BytesIO(data), name)
    bundle.require(store.model_for(bundle.model))
    changeset = bundle.only_changeset()
    return len(changeset.states), merge(store, changeset)


def _reply(store: Store, settings: SyncSettings, request: Request) -> Reply:
    reply = Reply(store.model_for(request.model) if request.model else store.model)
    flags = settings.pull_only, settings.media
    if (mark := request.mark) and not (mark[3:] == flags and store.includes(Change(*mark[:3]))):
        return reply
    reply.wants = wants_for(store, request.states)
    if request.after is not None and not settings.pull_only:
        reply.states, reply.after = changes(store, request.after, media=settings.media)
    if request.wants:
        if settings.pull_only:
            raise InputError("This device is pull-only.")
        allowed = (want._replace(media=want.media and settings.media) for want in request.wants)
        reply.bundle = small_bundle(store.model, pack(store, deque(allowed)), quick=True)
    if request.bundle:
        take_bundle(store, request.bundle, "from a paired device")
        finish_merge(store)
    if not lately_called(store, _LATELY_SECONDS / 2):
        with suppress(StoreError):  # a full or read-only disk can still give
            store.set_setting(_CALLED, time.time())
    reply.mark = Mark(*store.latest_change(), *flags)
    return reply
