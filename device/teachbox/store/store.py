"""The examples that a store holds, and the edits that people make to them."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from teachbox.core.kind import Kind
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import EmptyStoreError, ModelError, StoreError
from teachbox.store import edits, journal, kinds, purge, regions, undo
from teachbox.store.bindings import Bindings
from teachbox.store.clock import Change, includes, latest_change
from teachbox.store.database import SEGMENTS, Database
from teachbox.store.edits import Selector
from teachbox.store.journal import Action
from teachbox.store.model import WITHOUT_PATCHES, is_settled, same_model, take_model
from teachbox.store.records import Burst, Edit, Example, Take
from teachbox.store.renames import Renames
from teachbox.store.settings import read_setting, write_setting
from teachbox.store.upgrade import format1_background

if TYPE_CHECKING:
    from teachbox.core.arrays import Vectors
    from teachbox.store.codec import Codec
    from teachbox.store.snapshot import Snapshot


class _Group(threading.local):
    """The edits of one thread that count as one."""

    summary: str | None = None
    action: int | None = None


class Store:
    """Safe across threads and processes. Every edit is one transaction, on disk on return."""

    def __init__(
        self,
        folder: Path,
        model: ModelIdentity | None = None,
        without_patches: ModelIdentity | None = None,
    ) -> None:
        """Open the store in a folder. Given a model, create the store or check that it fits."""
        self.folder = folder
        self.segment_folder = folder / SEGMENTS
        self.database = Database(folder)  # for the modules of this package only
        self.bindings = Bindings(self.database)
        self._group = _Group()
        self._named_group: dict[str, int | None] = {}  # the latest, with its action
        self._settled = False
        try:
            self._model = self._opened_with = self._open(model, without_patches)
            if self.database.is_outdated():
                # Any write upgrades it. If none is possible, it is read as it is.
                with suppress(StoreError), self.database.writing():
                    pass
        except BaseException:
            self.close()
            raise

    def _open(self, wanted: ModelIdentity | None, plain: ModelIdentity | None) -> ModelIdentity:
        model = self.database.model()
        if model is None and wanted is not None:
            self.database.create(wanted)
            if plain:
                self.set_setting(WITHOUT_PATCHES, plain)
            model = self.database.model()
        if model is None:
            raise StoreError(f"There is no store at {self.folder} yet; teach a class to start one.")
        if wanted is not None and not same_model(wanted, model):
            if not self.latest_change().sequence:
                raise ModelError(
                    f"The store {self.folder} was started for {model}, not {wanted}, and is still "
                    "empty; delete it or choose another store."
                )
            raise ModelError(
                f"The store {self.folder} was taught with {model}, not {wanted}; leave out the "
                "model, choose another store, or convert this one with `teachbox migrate`."
            )
        return model

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def require_open(self) -> None:
        self.database.require_open()

    @property
    def model(self) -> ModelIdentity:
        if not self._settled:
            with suppress(StoreError):
                with self.database.connection() as db:  # a full disk allows only one at a time
                    settled = is_settled(db)
                self._model, self._settled = self.database.model() or self._model, settled
        return self._model

    def model_for(self, theirs: ModelIdentity) -> ModelIdentity:
        """The store's model, once it has taken another device's if it can."""
        if not same_model(theirs, self.model) and not self._settled:
            with self.database.writing() as db:
                take_model(db, theirs)
        return self.model

    @property
    def codec(self) -> "Codec":
        return _codec(self.model)

    # Reading

    def latest_change(self) -> Change:
        """Cheap enough to ask for every frame; it moves when any process changes any example."""
        with self.database.connection() as db:
            return latest_change(db)

    def includes(self, change: Change) -> bool:
        """Whether that change is in this store's past, and not in some copy's."""
        with self.database.connection() as db:
            return includes(db, change)

    @contextmanager
    def snapshot(self) -> Iterator["Snapshot"]:
        from teachbox.store.snapshot import Snapshot

        with self.database.reading() as db:
            latest_change(db)  # fixes the view, so that the model is no older than its examples
            yield Snapshot(self.database, db, self.codec)

    def vectors(self, numbers: Iterable[int]) -> "Vectors":
        """Every view of these examples. Long work reads so, as a snapshot holds up a purge."""
        with self.snapshot() as snapshot:
            return snapshot.vectors(numbers)

    def classes(self) -> dict[str, int]:
        """Examples per class, oldest class first."""
        return dict(
            self._query("SELECT label, count(*) FROM active GROUP BY label ORDER BY min(number)")
        )

    def renames(self, only: str | None = None) -> Renames:
        """Begin to follow what each class, or `only` one, is called."""
        return Renames(self.database, only)

    def kinds(self, labels: Iterable[str]) -> dict[str, Kind]:
        outdated = self.database.is_outdated()
        with self.database.reading() as db:
            marked = format1_background(db) if outdated else ()
            return {
                label: "background" if label in marked else kinds.kind_of(db, label)
                for label in labels
            }

    def forgotten(self) -> dict[str, int]:
        """What a purge would erase: examples per class."""
        sql = f"SELECT label, count(*) FROM examples WHERE {purge.FORGOTTEN} GROUP BY label"
        return dict(self._query(f"{sql} ORDER BY min(number)"))

    def last_erasure(self) -> int:
        """Moves with each purge, whether it was made here or arrived by sync."""
        with self.database.connection() as db:
            return purge.last_erasure(db)

    def next_summary(self, *, redo: bool = False) -> str | None:
        """In words, the edit that `undo` would take back, or that `redo` would make again."""
        if self.database.is_outdated():
            return None
        with self.database.reading() as db:
            return undo.summary(db, redo=redo)

    def empty_error(self) -> EmptyStoreError:
        return EmptyStoreError(f"The store {self.folder} is empty; teach it a class first.")

    def takes(self, label: str, *, limit: int = -1, offset: int = 0) -> list[Take]:
        """A class's takes, newest first."""
        rows = self._query(
            "SELECT take, label, size, taught, region FROM examples JOIN ("
            "  SELECT count(*) AS size, max(number) AS number FROM active WHERE label = ?"
            "  GROUP BY take ORDER BY 2 DESC LIMIT ? OFFSET ?"
            ") USING (number) ORDER BY number DESC",
            self.database.spelling(label),
            limit,
            offset,
        )
        return list(map(Take._make, rows))

    def examples(
        self, take: str, *, label: str | None = None, limit: int = -1, offset: int = 0
    ) -> list[Example]:
        """A take's examples, or those of them that have this label."""
        return self._examples(
            "take = ? AND label = coalesce(?, label) ORDER BY number LIMIT ? OFFSET ?",
            take,
            label and self.database.spelling(label),
            limit,
            offset,
        )

    def example(self, id: str) -> Example | None:
        return next(iter(self._examples("id = ?", id)), None)

    def labels(self) -> dict[str, str]:
        """Each example's, by its id."""
        return dict(self._query("SELECT id, label FROM active"))

    def example_from(self, source: str) -> Example | None:
        return next(iter(self._examples("source = ? LIMIT 1", source)), None)

    def _examples(self, condition: str, *parameters: object) -> list[Example]:
        rows = self._query(
            "SELECT id, label, take, burst, number IN (SELECT number FROM media), source"
            f" FROM active WHERE {condition}",
            *parameters,
        )
        return [Example._make((*row, bool(media), source)) for *row, media, source in rows]

    def media(self, example: str) -> bytes | None:
        rows = self._query(
            "SELECT data FROM active JOIN media USING (number) WHERE id = ?", example
        )
        return rows[0][0] if rows else None

    def count_bursts(self, label: str, *, up_to: int) -> int:
        label = self.database.spelling(label)
        return len(
            self._query("SELECT DISTINCT burst FROM active WHERE label = ? LIMIT ?", label, up_to)
        )

    def has_source(self, label: str, source: str, region: Region) -> bool:
        """Whether this class already holds that file."""
        label = self.database.spelling(label)
        with self.database.reading() as db:
            return edits.has_source(db, label, source, region)

    def region(self) -> Region:
        with self.database.connection() as db:
            return regions.current(db)

    def regions(self) -> dict[Region, int]:
        """How many examples were taught with each region, commonest first."""
        with self.database.connection() as db:
            return regions.taught(db)

    def setting(self, key: str) -> Any:
        """A value that is local to this store, or None."""
        with self.database.connection() as db:
            return read_setting(db, key)

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        with self.database.connection() as db:
            try:
                return db.execute(sql, parameters).fetchall()
            except (UnicodeEncodeError, OverflowError):  # nothing stored has such a name or place
                return []

    # Writing

    def set_setting(self, key: str, value: object) -> None:
        with self.database.writing() as db:
            write_setting(db, key, value)

    @contextmanager
    def editing(self, *, unshared: bool = False) -> Iterator[Action]:
        """A transaction that goes into the journal. For the modules of this package only."""
        group = self._group
        with (
            self.database.writing() as db,
            journal.recording(db, carry_on=group.action, unshared=unshared) as action,
        ):
            if group.summary:
                action.describe(group.summary)
            yield action
        if group.summary:
            group.action = action.number

    @contextmanager
    def one_edit(self, summary: str, *, name: str | None = None) -> Iterator[None]:
        """What this thread edits within is one step of undo, unless another edit comes between.

        A later block with the same `name`, on any thread, carries that step on.
        """
        if self._group.summary:
            yield
            return
        self._group.summary, self._group.action = summary, self._named_group.get(name or "")
        try:
            yield
        finally:
            if name:
                self._named_group = {name: self._group.action}
            self._group.summary = self._group.action = None

    def add(
        self,
        label: str,
        bursts: Sequence[Burst],
        region: Region = WHOLE_FRAME,
        *,
        keep_region: bool = False,
    ) -> Take | None:
        """Teach one take, leaving out files that the class already holds; None if that is all.

        Its region becomes the store's with `keep_region`, or if the store has none yet.
        """
        with self.editing() as action:
            if (width := self.model.dimension) < self._opened_with.dimension:
                bursts = [burst.narrowed(width) for burst in bursts]
            take = edits.teach(action, self.codec, label, bursts, region)
            if take and (keep_region or not regions.is_chosen(action.db)):
                regions.choose(action.db, region)
        return take

    def add_class(self, label: str, slot: str | None = None) -> None:
        """Offer a class before it has any examples, and bind a slot to it."""
        with self.editing() as action:
            edits.add_class(action, label, slot)

    def set_kind(self, label: str, kind: Kind) -> None:
        with self.editing() as action:
            edits.mark(action, label, kind)

    def set_region(self, region: Region, *, instead_of: Region | None = None) -> None:
        """`instead_of` is one that stood in for the store's, and is what an undo goes back to."""
        if instead_of:
            self.set_setting(regions.REGION, str(instead_of))
        with self.editing() as action:
            action.describe("set the region")
            regions.choose(action.db, region)

    def rename(self, old: str, new: str) -> int:
        """Relabel a class, and count its examples. If `new` exists, it keeps its kind."""
        with self.editing() as action:
            return edits.rename(action, old, new)

    def move(
        self, by: Literal["take", "id"], value: str, label: str, *, within: str | None = None
    ) -> int:
        """Give one take or example another label; only its part in the class `within`, if given."""
        with self.editing() as action:
            return edits.move(action, by, value, label, within)

    def forget(self, by: Selector, value: str, *, within: str | None = None) -> int:
        """Delete a class, take or example, until an undo brings it back or a purge erases it."""
        with self.editing() as action:
            return edits.forget(action, by, value, within)

    def undo(self, *, dry_run: bool = False) -> Edit:
        return self._reverse(redo=False, dry_run=dry_run)

    def redo(self, *, dry_run: bool = False) -> Edit:
        return self._reverse(redo=True, dry_run=dry_run)

    def _reverse(self, *, redo: bool, dry_run: bool) -> Edit:
        with self.database.writing() as db:
            return (undo.preview if dry_run else undo.reverse)(db, redo=redo)

    def clear_journal(self) -> None:
        with self.database.writing() as db:
            journal.drop(db, [action for (action,) in db.execute("SELECT action FROM journal")])

    def purge(self) -> int:
        """Erase every forgotten example for good, with the part of the journal that needs them."""
        with self.database.writing() as db:
            erased = purge.erase_forgotten(db)
        self.finish_purge()
        return erased

    def finish_purge(self) -> None:
        """Complete a purge that a merge has brought in, or that a power cut has interrupted."""
        purge.finish_purge(self.database)

    def verify(self) -> None:
        """Read the whole catalogue, and raise if any of it is damaged."""
        [(finding,)] = self._query("PRAGMA integrity_check(1)")
        if finding != "ok":
            raise self.database.damaged(finding.splitlines()[-1])
        with self.database.reading() as db:
            rows = db.execute(
                "SELECT checksum, codes, label, first_label, region FROM examples"
                " LEFT JOIN vectors USING (number) WHERE take IS NOT NULL"
            )
            for checksum, codes, *_ in rows:  # the text is fetched to see that it decodes
                self.database.check_codes(codes, checksum)


@cache
def _codec(model: ModelIdentity) -> "Codec":
    from teachbox.store.codec import Codec  # listing and editing start faster without numpy

    return Codec(model)
