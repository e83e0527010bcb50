"""Sync in the background of a running device."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Self

from teachbox.errors import StoreError, TeachboxError
from teachbox.store import Store
from teachbox.store.merge import finish_merge
from teachbox.sync.opening import is_link, is_missing_folder, known_remotes, open_remote
from teachbox.sync.peer.server import lately_called
from teachbox.sync.remote import Remote, SyncCounts
from teachbox.sync.settings import SyncSettings
from teachbox.sync.state import Status, SyncState

logger = logging.getLogger(__name__)

PEER_SECONDS = 0.5  # between calls to a paired device

_POLL_SECONDS = 0.25  # between looks at the store itself
_LONGEST_WAIT, _LONGEST_PEER_WAIT = 900, 30
_SHUTDOWN_SECONDS = 2
_SLOW_SECONDS = 3  # after which a sync shows as under way; quicker ones would make "synced" blink


@dataclass(slots=True)
class _Worker:
    stop: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread = field(init=False)
    trouble: str | None = None  # None until its first sync ends; then empty if all is well
    doubt: str = ""  # about a sync that went well
    began: float = math.inf  # when the sync that is under way did


class Syncer:
    """A thread for each remote, so that one which hangs delays no other.

    `on_state` gets each change of state, on one of those threads.
    """

    def __init__(
        self, store: Store, settings: SyncSettings, on_state: Callable[[SyncState], None]
    ) -> None:
        self.state = SyncState()
        self._store = store
        self._settings = settings
        self._on_state = on_state
        self._workers: dict[tuple[str, SyncSettings], _Worker] = {}
        self._serving = False
        self._lock = threading.RLock()
        self._stop = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, name="sync", daemon=True)

    def __enter__(self) -> Self:
        self._supervisor.start()
        return self

    def __exit__(self, *_: object) -> None:
        """A sync that is stuck on the network is abandoned, which is safe at any point."""
        self._stop.set()
        self._supervisor.join()
        for worker in self._workers.values():
            worker.stop.set()
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        for worker in self._workers.values():
            worker.thread.join(max(0, deadline - time.monotonic()))

    def _supervise(self) -> None:
        """Keep up with pairings, which another process may make or end at any time."""
        try:
            self._store.finish_purge()  # in case a power cut interrupted a purge
        except StoreError as error:
            logger.warning("%s", error)
        while not self._stop.is_set():
            with suppress(StoreError):  # the workers and the live loop report it
                self._serving = lately_called(self._store)
                self._reconcile_workers(known_remotes(self._store, self._settings))
            self._stop.wait(2 * _POLL_SECONDS)

    def _reconcile_workers(self, remotes: set[tuple[str, SyncSettings]]) -> None:
        with self._lock:
            for remote in self._workers.keys() - remotes:
                self._workers.pop(remote).stop.set()
            for remote in remotes - self._workers.keys():
                worker = self._workers[remote] = _Worker()
                worker.thread = threading.Thread(
                    target=self._work, args=(*remote, worker), name="sync remote", daemon=True
                )
                worker.thread.start()
            self._publish(SyncCounts())

    def _work(self, spec: str, settings: SyncSettings, worker: _Worker) -> None:
        try:
            remote = open_remote(spec, settings)
        except TeachboxError as error:
            self._report(worker, str(error), SyncCounts())
            return
        interval, longest = settings.interval, _LONGEST_WAIT
        if is_link(spec):
            interval, longest = PEER_SECONDS, _LONGEST_PEER_WAIT
        failures = 0
        with closing(remote):
            while not worker.stop.is_set():
                sequence = self._sequence()
                if self._sync(remote, worker, is_new=is_missing_folder(spec)):
                    failures = 0
                    self._idle(worker, interval, sequence)
                else:
                    failures += 1
                    worker.stop.wait(back_off(failures, longest))

    def _sync(self, remote: Remote, worker: _Worker, *, is_new: bool) -> bool:
        counts, worker.began = SyncCounts(), time.monotonic()
        try:
            sync_once(self._store, remote, counts)
        except Exception as error:  # a device left alone must outlive even a fault of ours
            expected = isinstance(error, TeachboxError)
            trouble = str(error) if expected else f"Sync with {remote.name} failed unexpectedly."
            self._report(worker, trouble, counts, None if expected else error)
            return False
        if counts.received:
            worker.doubt = ""
        elif is_new and not worker.doubt:  # a mistyped folder is made like any other
            worker.doubt = f"The folder {remote.name} is new. If it should not be, check its name."
            logger.warning("%s", worker.doubt)
        self._report(worker, next(iter(counts.problems), ""), counts)
        return True

    def _idle(self, worker: _Worker, seconds: float, sequence: int | None) -> None:
        """Until the time is up or the store has changed."""
        deadline = time.monotonic() + seconds
        while not worker.stop.wait(_POLL_SECONDS):
            if time.monotonic() >= deadline or self._sequence() != sequence:
                return

    def _sequence(self) -> int | None:
        with suppress(StoreError):
            return self._store.latest_change().sequence
        return None

    def _report(
        self, worker: _Worker, trouble: str, counts: SyncCounts, error: Exception | None = None
    ) -> None:
        with self._lock:
            if not (worker.stop.is_set() or self._stop.is_set()):
                if trouble and trouble != worker.trouble:
                    logger.warning("%s", trouble, exc_info=error)
                worker.trouble, worker.began = trouble, math.inf
                self._publish(counts)

    def _publish(self, counts: SyncCounts) -> None:
        troubles = [worker.trouble for worker in self._workers.values()]
        detail = next(filter(None, troubles), "")
        status: Status = "serving" if self._serving else "off"
        if troubles:
            began = min(worker.began for worker in self._workers.values())
            busy = None in troubles or time.monotonic() - began > _SLOW_SECONDS
            status = "failed" if detail else "syncing" if busy else "synced"
        if status == "synced":
            detail = next(filter(None, (worker.doubt for worker in self._workers.values())), "")
        received, sent = self.state.received + counts.received, self.state.sent + counts.sent
        if (state := SyncState(status, detail, received, sent)) != self.state:
            self.state = state
            self._on_state(state)


def sync_once(store: Store, remote: Remote, counts: SyncCounts) -> None:
    """Exchange all that is new, and finish any purge that has arrived."""
    try:
        remote.sync(store, counts)
    except BaseException:
        store.finish_purge()
        raise
    finish_merge(store)


def back_off(failures: int, longest: float) -> float:
    """Seconds to wait: doubling, and spread so that a fleet doesn't come back all at once."""
    return min(2.0 ** min(failures, 20), longest) * random.uniform(0.5, 1)
