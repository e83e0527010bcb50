"""Sync through storage, which any number of devices read, write and compact without locks.

A bundle is deleted only by a device that has merged it, and has uploaded all that it held anew.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError, SyncError, TeachboxError
from teachbox.store import Store
from teachbox.store.changeset import ExampleState, Want
from teachbox.store.changeset_reader import pack
from teachbox.store.kinds import count_examples
from teachbox.store.merge import wants_for
from teachbox.store.remote_inventory import RemoteInventory
from teachbox.sync.bundle import BundleError, BundleReader, small_bundle
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from teachbox.sync.storage.base import GoneError, ObjectStorage, new_bundle_name

COMPACTION_THRESHOLD = 16  # bundles of one size, at which the device that adds one compacts them
_IDLE_THRESHOLD = 4 * COMPACTION_THRESHOLD  # at which any does, so readers seldom all do at once
_ROUNDS = 4
_LISTINGS = 20
_DAY = 86_400


class _Settled(msgspec.Struct, frozen=True):
    """How things stood when store and remote last agreed."""

    head: str | None
    sequence: int
    pull_only: bool
    media: bool
    day: int  # any other day brings a full check, whichever way the clock has jumped


class StorageRemote:
    def __init__(self, storage: ObjectStorage, settings: SyncSettings) -> None:
        self.name = storage.name
        self._storage = storage
        self._settings = settings
        self._refused: dict[tuple[str, str], TeachboxError] = {}  # by name and version
        self._settled_key = f"remote:{self.name}"
        self._unannounced_key = f"remote:unannounced:{self.name}"

    def model(self) -> ModelIdentity | None:
        damage = None
        for _ in range(_LISTINGS):
            try:
                for name in self._storage.listing(expected=True):
                    try:
                        with self._reader(name) as bundle:
                            return bundle.model
                    except BundleError as error:
                        damage = error
            except GoneError:
                continue
            if damage:
                raise damage
            return None
        raise self._unstable_listing_error()

    def sync(self, store: Store, counts: SyncCounts) -> None:
        head = self._storage.head()
        settled = msgspec.convert(store.setting(self._settled_key), _Settled | None)
        unannounced = store.setting(self._unannounced_key)
        status = self._status(store, head)
        if head and not unannounced and settled == status:
            return
        listed = head and settled and replace(settled, sequence=status.sequence) == status
        for number in range(_ROUNDS):
            if number or not listed:
                self._pull(store, counts)
                status = self._status(store, head)
            if self._settings.pull_only or not self._push(store, counts):
                if not counts.problems and status != settled:
                    store.set_setting(self._settled_key, status)
                return
            # This hides any announcement since our listing, hence the next round.
            head = self._storage.announce()
            store.set_setting(self._unannounced_key, False)

    def close(self) -> None:
        self._storage.close()

    def _status(self, store: Store, head: str | None) -> _Settled:
        flags = self._settings.pull_only, self._settings.media
        return _Settled(head, store.latest_change().sequence, *flags, int(time.time() // _DAY))

    def _pull(self, store: Store, counts: SyncCounts) -> None:
        inventory = RemoteInventory(store, self.name)
        for _ in range(_LISTINGS):
            known = inventory.versions()
            listing = self._storage.listing(expected=bool(known) or self._settings.pull_only)
            unread = [entry for entry in listing.items() if known.get(entry[0]) != entry[1]]
            self._refused = {key: self._refused[key] for key in unread if key in self._refused}
            if lost := [name for name in known if listing.get(name) != known[name]]:
                inventory.drop(lost)
            try:
                for name, version in unread:
                    if (name, version) not in self._refused:
                        counts.received += self._read(store, name, version, altered=name in known)
            except GoneError:
                continue
            refusals = list(self._refused.values())
            foreign = [error for error in refusals if isinstance(error, ModelError)]
            if foreign and len(refusals) == len(listing):
                raise foreign[0]  # it is another model's remote, so leave nothing there
            counts.problems = [str(error) for error in refusals]
            return
        raise self._unstable_listing_error()

    def _read(self, store: Store, name: str, version: str, *, altered: bool) -> int:
        def worth_reading(states: list[ExampleState]) -> bool:
            """A compacted bundle seldom has a body that we lack."""
            return altered or any(want.body for want in wants_for(store, states))

        try:
            with self._reader(name) as bundle:
                bundle.require(store.model_for(bundle.model))
                changeset = bundle.only_changeset(worth_reading)
        except (BundleError, ModelError) as error:
            self._refused[name, version] = type(error)(*error.args)  # its frames hold megabytes
            return 0
        return RemoteInventory(store, self.name).merge(name, version, changeset)

    def _push(self, store: Store, counts: SyncCounts) -> bool:
        """Upload what the remote lacks, then compact. Returns whether readers need telling."""
        plan = RemoteInventory(store, self.name).plan(
            media=self._settings.media,
            threshold=COMPACTION_THRESHOLD,
            idle_threshold=_IDLE_THRESHOLD,
        )
        # The newest examples stay out of the compaction, or every reader would need all of it.
        self._upload(store, plan.lacking, counts)
        self._upload(store, plan.repacked, SyncCounts())
        for name in plan.obsolete:
            self._storage.delete(name)
        return bool(plan.obsolete or store.setting(self._unannounced_key))

    def _upload(self, store: Store, wants: deque[Want], counts: SyncCounts) -> None:
        if wants:
            store.set_setting(self._unannounced_key, True)
        while wants:
            changeset = pack(store, wants)
            if any(state.purged for state in changeset.states):
                self._storage.remove_partial_files()
            name = new_bundle_name()
            version = self._storage.put(name, small_bundle(store.model, changeset))
            RemoteInventory(store, self.name).record(name, version, changeset)
            counts.sent += count_examples(state.id for state in changeset.states)

    @contextmanager
    def _reader(self, name: str) -> Iterator[BundleReader]:
        with self._storage.open(name) as stream:
            yield BundleReader(stream, f"{name} in {self.name}")

    def _unstable_listing_error(self) -> SyncError:
        return SyncError(f"The bundles in {self.name} keep vanishing; try again.")
