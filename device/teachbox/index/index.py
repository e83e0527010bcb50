"""Answers from a store that keeps changing."""

import atexit
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.prediction import Prediction
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import EmptyStoreError, PurgedError, StoreError
from teachbox.index import segment_file, segment_folder
from teachbox.index.building import IndexBuilder
from teachbox.index.classifier import Classifier
from teachbox.index.encoding import OutOfRangeError
from teachbox.index.incremental import apply_changes
from teachbox.index.segment_file import DamagedError
from teachbox.rules.training_set import TrainingSet
from teachbox.store import Store
from teachbox.store.snapshot import Snapshot
from teachbox.util.pages import unmap_pages

log = logging.getLogger(__name__)

TINY_STORE = 256  # rows; a fit takes about as long as a frame, so it is done between two
SMALL_STORE = 4096  # rows; refitted after any edit, and before a process's first answer
_DUE_SHARE = 0.02  # of a larger store's rows
_DUE_BLOCKS = 32
_PAUSE_SECONDS = 1.0  # before a background refit, since edits come in runs
_MAPPED_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class _State:
    classifier: Classifier
    fitted: int  # the sequence of the change at which it was fitted
    path: Path | None = None  # its segment file, unless that is only in memory
    file_version: tuple[int, int] | None = None
    has_purged_rows: bool = False  # its fit includes examples that have since been purged

    @property
    def rows(self) -> int:
        return int(self.classifier.sizes.sum())

    @property
    def due(self) -> bool:
        edited = self.classifier.edited
        if self.has_purged_rows or self.classifier.postponed:
            return True
        return edited > 0 and (
            self.rows <= SMALL_STORE
            or edited >= _DUE_SHARE * self.rows
            or len(self.classifier.blocks) > _DUE_BLOCKS
        )

    @property
    def intact(self) -> bool:
        """A mapped file may be deleted, but reading one that was cut would kill the process."""
        return self.path is None or _file_version(self.path) in (self.file_version, None)


class Index:
    """Thread-safe. An answer includes every edit that any process had confirmed before it.

    Only a live one may lack what `apply_changes` has postponed.
    """

    def __init__(self, store: Store, builder: IndexBuilder) -> None:
        self._builder = builder
        self._store = store
        self._state: _State | None = None
        self._updating = threading.Lock()
        self._refitting = threading.Lock()
        self._worker: threading.Thread | None = None
        self._closed = threading.Event()
        self._unmapped = 0.0

    @property
    def builder(self) -> IndexBuilder:
        """A new store may have taken the model without patches from another device."""
        params, model = self._builder.params, self._store.model
        if model.dimension == params.model.dimension:
            return self._builder
        return replace(self._builder, params=replace(params, model=model, patch_grids=()))

    def classify(
        self, vector: Vector, region: Region = WHOLE_FRAME, *, live: bool = False
    ) -> Prediction:
        """A `live` answer does not wait for postponed examples to be fitted."""
        classifier = self._classifier()
        if classifier.postponed and not live:
            del classifier  # or it would stay in memory beside its successor
            self.refit()
            classifier = self._classifier()
        if classifier.centroids:
            self._unmap_past_shortlists(classifier)
        try:
            return classifier.classify(vector, region)
        except PurgedError:
            return self.classify(vector, region, live=live)

    def classify_many(self, vectors: Iterable[Vector]) -> list[Prediction]:
        return list(map(self.classify, vectors))

    def refit(self) -> None:
        """Fit to exactly the examples that exist now, unless that has been done."""
        # No state is held meanwhile, or it would stay in memory after being replaced.
        with self._refitting, suppress(EmptyStoreError):
            if self._is_stale():
                self._adopt(self._latest_fit())

    def refit_if_due(self) -> None:
        """After bulk teaching, spare the next process a refit. Otherwise this loads nothing."""
        files = self._files()
        with self._store.snapshot() as snapshot:
            new = snapshot.count_vectors(since=files[0].sequence if files else 0, up_to=sys.maxsize)
            ample = round(new / _DUE_SHARE)
            due = new >= TINY_STORE and not _has_new(snapshot, 0, ample)
        if due or not files:
            self.refit()

    def verify(self) -> list[str]:
        """Check this rule's segment files against the catalogue; returns the repairs made."""
        repairs: list[str] = []
        with self._refitting, suppress(EmptyStoreError):
            self._adopt(self._load(repairs=repairs) or self._fit())
        return repairs

    def close(self) -> None:
        self._closed.set()
        if worker := self._worker:
            worker.join()
        self._state = None

    def _is_stale(self) -> bool:
        sequence, state = self._store.latest_change().sequence, self._state
        return state is None or state.fitted != sequence or not state.intact

    def _unmap_past_shortlists(self, classifier: Classifier) -> None:
        """Mapping them again takes time, so it is done for each answer only beside a refit."""
        if self._refitting.locked() or time.monotonic() - self._unmapped > _MAPPED_SECONDS:
            self._unmapped = time.monotonic()
            unmap_pages(classifier.blocks[0].tiles)

    def _classifier(self) -> Classifier:
        state = self._state
        if not (state and state.classifier.change == self._store.latest_change() and state.intact):
            state = self._current()
            if state.due:
                self._refit_later()
        return state.classifier

    def _current(self) -> _State:
        with self._updating:
            state, self._state = self._state, None
            with self._store.snapshot() as snapshot:
                if not snapshot.count_vectors(up_to=1):
                    raise self._store.empty_error()
            if state and state.intact:
                state = self._updated(state, unless=_is_tiny)
            elif state := self._load():
                state = self._updated(state, unless=_is_worth_a_wait)
            self._state = state = state or self._latest_fit()
            return state

    def _updated(self, state: _State, unless: Callable[[_State, Snapshot], bool]) -> _State | None:
        """None if it is better to fit again right now."""
        old = state.classifier
        with self._store.snapshot() as snapshot:
            if snapshot.change == old.change:
                return state
            if not self._store.includes(old.change) or unless(state, snapshot):
                return None
            purged = snapshot.last_erasure > state.fitted
            try:
                new = apply_changes(old, snapshot)
            except OutOfRangeError:
                return None
        if new.postponed and new.sizes.sum() < TINY_STORE:  # hardly anything is left to answer with
            return None
        return replace(state, classifier=new, has_purged_rows=purged)

    def _adopt(self, state: _State) -> None:
        # Most changes are applied before taking the lock that answers wait for.
        updated = self._updated(state, unless=_is_tiny)
        with self._updating:
            self._state = updated
        if updated and updated.classifier.postponed:
            self._refit_later()

    def _refit_later(self) -> None:
        with self._updating:
            if self._worker is None:
                worker = threading.Thread(target=self._work, name="teachbox-refit", daemon=True)
                worker.start()
                self._worker = worker

    def _work(self) -> None:
        atexit.register(self.close)  # Python must not shut down under numpy
        try:
            postponed = 0
            while not self._closed.wait(_PAUSE_SECONDS):
                earlier, postponed = postponed, self._postponed()
                if postponed > earlier:  # while more keep coming, a fit would be outdated at once
                    continue
                self.refit()
                with self._updating:
                    if not (self._state and self._state.due):
                        self._worker = None
                        return
        except (StoreError, MemoryError) as error:
            if not self._closed.is_set():
                log.warning("A refit failed, so answers stay as they are: %s", error)
            self._worker = None
        finally:
            atexit.unregister(self.close)

    def _postponed(self) -> int:
        with self._updating:  # there is no state during an update
            return self._state.classifier.postponed if self._state else 0

    def _files(self) -> list[segment_folder.SegmentFile]:
        files = segment_folder.segment_files(self._store)
        return [file for file in files if file.finished and file.rule == self.builder.rule]

    def _load(self, oldest: int = 0, repairs: list[str] | None = None) -> _State | None:
        """The newest valid segment file, removing those that turn out not to be."""
        segment_folder.prune(self._store)
        for file in self._files():
            if file.sequence >= oldest:
                try:
                    return self._open(file.path)
                except FileNotFoundError:
                    continue
                except (DamagedError, OSError) as error:
                    repair = f"Rebuilt the segment file {file.path.name}, because {error}."
                    log.info(repair)
                    if repairs is not None:
                        repairs.append(repair)
                    segment_folder.remove(file.path)
        return None

    def _open(self, path: Path) -> _State:
        file_version = _file_version(path)
        with path.open("rb") as file:
            header, arrays = segment_file.read(file)
        if not self._store.includes(header.change):
            raise DamagedError("it belongs to another copy of the store")
        classifier = self.builder.load(header, arrays, self._store.vectors)
        return _State(classifier, header.change.sequence, path, file_version)

    def _latest_fit(self) -> _State:
        """Another process's, if there is one."""
        return self._load(oldest=self._store.latest_change().sequence) or self._fit()

    def _fit(self) -> _State:
        while True:
            with suppress(PurgedError):
                return self._try_to_fit()

    def _try_to_fit(self) -> _State:
        def read(numbers: Iterable[int]) -> Vectors:
            if self._closed.is_set():
                raise StoreError(f"The store {self._store.folder} has been closed.")
            with self._store.snapshot() as now:
                if now.last_erasure > snapshot.change.sequence:
                    raise PurgedError  # the purge waits for this fit to let go of the erased pages
            return snapshot.vectors(numbers)

        with self._store.snapshot() as snapshot:
            if not snapshot.count_vectors(up_to=1):
                raise self._store.empty_error()
            training_set, sequence = TrainingSet(snapshot.entries(), read), snapshot.change.sequence
            try:
                state = self._open(self._save(training_set, snapshot))
            except (DamagedError, OSError) as error:  # a read-only disk, or a lost race
                log.debug("No segment file was saved: %s", error)
                state = self._load(oldest=sequence) or _State(
                    self.builder.load(
                        *self.builder.fit_arrays(training_set, snapshot.change), self._store.vectors
                    ),
                    sequence,
                )
        segment_folder.prune(self._store)
        return state

    def _save(self, training_set: TrainingSet, snapshot: Snapshot) -> Path:
        """Not synced: what a power cut tears fails its checksum."""
        partial = segment_folder.new_path(self._store, self.builder.rule, snapshot.change.sequence)
        try:
            with partial.open("x+b") as file:
                with suppress(OSError):  # FAT has no modes
                    partial.chmod(partial.parent.stat().st_mode & 0o664)  # for the store's group
                self.builder.write(training_set, snapshot.change, file)
            return partial.rename(partial.with_suffix(".segment"))
        finally:
            segment_folder.remove(partial)


def _is_tiny(state: _State, snapshot: Snapshot) -> bool:
    return state.rows < TINY_STORE or not _has_new(snapshot, 0, TINY_STORE)


def _is_worth_a_wait(state: _State, snapshot: Snapshot) -> bool:
    """Before a first answer, since a process may end before any background refit does."""
    is_small = not _has_new(snapshot, 0, SMALL_STORE)
    return is_small or _has_new(snapshot, state.fitted, state.rows // 4)


def _has_new(snapshot: Snapshot, since: int, rows: int) -> bool:
    return snapshot.count_vectors(since=since, up_to=rows) == rows


def _file_version(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (asked for every frame)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
