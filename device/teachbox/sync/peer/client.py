"""The side of a pair that calls. Each way, states are offered first, and only news is sent."""

from collections import deque

import msgspec
import urllib3

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import SyncError
from teachbox.store import Store
from teachbox.store.changeset import Cursor
from teachbox.store.changeset_reader import changes, pack
from teachbox.store.kinds import count_examples
from teachbox.store.merge import wants_for
from teachbox.sync.bundle import check_model, printable, require_model, small_bundle
from teachbox.sync.http import TIMEOUT, cause_of
from teachbox.sync.peer.pairing import PairingLink
from teachbox.sync.peer.protocol import MAX_MESSAGE_BYTES, Mark, Reply, Request
from teachbox.sync.peer.server import take_bundle
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings


class _Progress(msgspec.Struct):
    media: bool
    mark: Mark | None = None
    pulled: Cursor = Cursor()
    pushed: Cursor = Cursor()


class _StaleCursorError(SyncError):
    """The server was restored, replaced or set up differently, so the cursors mean nothing."""


class Peer:
    def __init__(self, link: PairingLink, settings: SyncSettings) -> None:
        self.name = link.url
        self._settings = settings
        self._headers = {"Authorization": f"Bearer {link.token}"}
        # The certificate is self-signed; its fingerprint is checked before anything is sent.
        self._http = urllib3.PoolManager(
            cert_reqs="CERT_NONE", assert_fingerprint=link.fingerprint, timeout=TIMEOUT
        )

    def model(self) -> ModelIdentity:
        return self._call(Request()).model

    def sync(self, store: Store, counts: SyncCounts) -> None:
        key, fresh = f"remote:{self.name}", _Progress(self._settings.media)
        saved = msgspec.convert(store.setting(key), _Progress | None)
        progress = msgspec.structs.replace(saved if saved and saved.media == fresh.media else fresh)
        try:
            self._exchange(store, progress, counts)
        except _StaleCursorError:
            progress = fresh
            self._exchange(store, progress, counts)
        if progress != saved:
            store.set_setting(key, progress)

    def close(self) -> None:
        self._http.clear()

    def _exchange(self, store: Store, progress: _Progress, counts: SyncCounts) -> None:
        def ask(request: Request) -> Reply:
            request.mark, request.model = progress.mark, store.model
            reply = self._call(request)
            require_model(f"The device at {self.name}", reply.model, store.model_for(reply.model))
            if reply.mark is None:
                raise _StaleCursorError(f"The store at {self.name} keeps being replaced.")
            progress.mark = reply.mark
            return reply

        while (offer := ask(Request(after=progress.pulled))).states:
            wants = wants_for(store, offer.states)
            while wants:
                bundle = ask(Request(wants=wants)).bundle
                count, changed = take_bundle(store, bundle, f"from {self.name}")
                counts.received += changed
                del wants[: count or len(wants)]
            if offer.after is None or offer.after <= progress.pulled:
                raise self._failure("it does not answer as teachbox does")
            progress.pulled = offer.after

        media = self._settings.media
        while not self._settings.pull_only:
            states, end = changes(store, progress.pushed, media=media)
            if not states:
                break
            wanted = ask(Request(states=states)).wants
            allowed = deque(want._replace(media=want.media and media) for want in wanted)
            while allowed:
                changeset = pack(store, allowed)
                ask(Request(bundle=small_bundle(store.model, changeset, quick=True)))
                counts.sent += count_examples(state.id for state in changeset.states)
            progress.pushed = end

    def _call(self, request: Request) -> Reply:
        try:
            response = self._http.request(
                "POST",
                self.name,
                body=msgspec.msgpack.encode(request),
                headers=self._headers,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            try:
                message = response.read(MAX_MESSAGE_BYTES, decode_content=False)
            finally:
                response.close()
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise self._failure(cause_of(error)) from None
        if response.status in (401, 403):
            raise self._failure("it no longer accepts this link, so pair again")
        try:
            reply = msgspec.msgpack.decode(message, type=Reply)
            check_model(reply.model)
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise self._failure(f"it answers with no store (HTTP {response.status})") from None
        if reply.refusal:
            raise SyncError(f"The device at {self.name} says: {printable(reply.refusal)}")
        return reply

    def _failure(self, trouble: str) -> SyncError:
        return SyncError(f"The device at {self.name} can't be synced with: {trouble}.")
