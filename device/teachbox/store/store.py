"""The examples that a store holds, and the edits that people make to them."""

import secrets
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from msgspec.structs import replace

from teachbox.core.labels import check_label
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import EmptyStoreError, InputError, ModelError, StoreError
from teachbox.store import purge, undo
from teachbox.store.bindings import Bindings, move_slots
from teachbox.store.changeset import LAST_TIME, ExampleData, check_body, insert_body
from teachbox.store.clock import Change, begin_change, includes, latest_change
from teachbox.store.database import SEGMENTS, Database, read_setting, write_setting
from teachbox.store.records import Burst, Example, Take, Undone

if TYPE_CHECKING:
    from teachbox.store.codec import Codec
    from teachbox.store.snapshot import Snapshot

Selector = Literal["label", "take", "id"]

_NOUNS = {"label": "class", "take": "take", "id": "example"}


class Store:
    """Safe across threads and processes. Every edit is one transaction, on disk on return."""

    def __init__(self, folder: Path, model: ModelIdentity | None = None) -> None:
        """Open the store in a folder. Given a model, create the store or check that it fits."""
        self.folder = folder
        self.segment_folder = folder / SEGMENTS
        self.database = Database(folder)  # for the modules of this package only
        self.bindings = Bindings(self.database)
        try:
            self.model = self._open(model)
        except BaseException:
            self.close()
            raise

    def _open(self, wanted: ModelIdentity | None) -> ModelIdentity:
        model = self.database.model()
        if model is None and wanted is not None:
            self.database.create(wanted)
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

    @cached_property
    def codec(self) -> "Codec":
        from teachbox.store.codec import Codec  # listing and editing start faster without numpy

        return Codec(self.model)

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
            yield Snapshot(self.database, db, self.model)

    def classes(self) -> dict[str, int]:
        """Examples per class, oldest class first."""
        return dict(
            self._query("SELECT label, count(*) FROM active GROUP BY label ORDER BY min(number)")
        )

    def empty_error(self) -> EmptyStoreError:
        return EmptyStoreError(f"The store {self.folder} is empty; teach it a class first.")

    def takes(self, label: str, *, limit: int = -1, offset: int = 0) -> list[Take]:
        """A class's takes, newest first."""
        rows = self._query(
            "SELECT take, label, size, taught, region FROM examples JOIN ("
            "  SELECT count(*) AS size, max(number) AS number FROM active WHERE label = ?"
            "  GROUP BY take ORDER BY 2 DESC LIMIT ? OFFSET ?"
            ") USING (number) ORDER BY number DESC",
            label,
            limit,
            offset,
        )
        return list(map(Take._make, rows))

    def examples(
        self, take: str, *, label: str | None = None, limit: int = -1, offset: int = 0
    ) -> list[Example]:
        """A take's examples, or those of them that have this label."""
        rows = self._query(
            "SELECT id, label, take, burst, number IN (SELECT number FROM media), source"
            " FROM active WHERE take = ? AND label = coalesce(?, label)"
            " ORDER BY number LIMIT ? OFFSET ?",
            take,
            label,
            limit,
            offset,
        )
        return [Example._make((*row, bool(media), source)) for *row, media, source in rows]

    def media(self, example: str) -> bytes | None:
        rows = self._query(
            "SELECT data FROM active JOIN media USING (number) WHERE id = ?", example
        )
        return rows[0][0] if rows else None

    def count_bursts(self, label: str, *, up_to: int) -> int:
        return len(
            self._query("SELECT DISTINCT burst FROM active WHERE label = ? LIMIT ?", label, up_to)
        )

    def has_source(self, label: str, source: str, region: Region) -> bool:
        """Whether this class already holds that file."""
        with self.database.reading() as db:
            return _has_source(db, label, source, region)

    def region(self) -> Region:
        """The region last set or taught here, or else that of the newest example from elsewhere."""
        with self.database.connection() as db:
            return Region.parse(_region(db))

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

    def add(
        self,
        label: str,
        bursts: Sequence[Burst],
        region: Region = WHOLE_FRAME,
        *,
        undo_with: Take | None = None,
    ) -> Take | None:
        """Teach one take, leaving out files that the class already holds; None if that is all.

        `undo_with` names an earlier take of the same import, so that one undo removes both.
        """
        check_label(label)
        take, taught, size = _new_id(), min(max(int(time.time()), 0), LAST_TIME), 0
        with self.database.writing() as db:
            change, former_region = begin_change(db), _region(db)
            for burst in bursts:
                if burst.source and _has_source(db, label, burst.source, region):
                    continue
                origin = (take, _new_id(), taught, str(region), burst.source)
                for example in burst.examples:
                    codes = self.codec.encode(example.vectors)
                    body = ExampleData(*origin, codes, example.media or b"")
                    check_body(body, self.codec.vector_size)
                    [(number,)] = db.execute(
                        "INSERT INTO examples (id, sequence, label, first_label, label_stamp,"
                        " deleted, deleted_stamp) VALUES (?1, ?2, ?3, ?3, ?4, 0, ?4)"
                        " RETURNING number",
                        [_new_id(), change.sequence, label, change.stamp],
                    )
                    insert_body(db, number, body, self.codec.vector_size)
                    size += 1
            if not size:
                db.rollback()
                return None
            if undo_with and (action := undo.action_of_take(db, undo_with.id)):
                if undo_with.label != label:
                    undo.retitle(db, action, "teach several classes")
            else:
                moved = undo.REGION, former_region, str(region)
                action = undo.begin_action(db, f'teach "{label}"', [moved])
            undo.note_taught(db, action, change)
            write_setting(db, "region", str(region))
        return Take(take, label, size, taught, str(region))

    def rename(self, old: str, new: str) -> int:
        """Relabel a class; if `new` exists, the two merge. Returns how many examples moved."""
        check_label(new)
        with self.database.writing() as db:
            slots = move_slots(db, check_label(old), new)
            numbers = _select(db, "label", old, required=not slots)
            action = undo.begin_action(db, f'rename "{old}" to "{new}"', slots)
            undo.relabel(db, action, begin_change(db), [(n, new, None) for n in numbers])
        return len(numbers)

    def move(
        self, by: Literal["take", "id"], value: str, label: str, *, within: str | None = None
    ) -> int:
        """Give one take or example another label; only its part in the class `within`, if given."""
        check_label(label)
        with self.database.writing() as db:
            numbers = _select(db, by, value, within)
            action = undo.begin_action(db, f'move {_NOUNS[by]} to "{label}"')
            undo.relabel(db, action, begin_change(db), [(n, label, label) for n in numbers])
        return len(numbers)

    def forget(self, by: Selector, value: str, *, within: str | None = None) -> int:
        """Delete a class, take or example, until an undo brings it back or a purge erases it."""
        with self.database.writing() as db:
            numbers = _select(db, by, value, within)
            action = undo.begin_action(db, f'forget {_NOUNS[by]} "{value}"')
            undo.set_deleted(db, action, begin_change(db), numbers, True)
        return len(numbers)

    def undo(self) -> Undone:
        with self.database.writing() as db:
            return undo.undo(db)

    def clear_undo(self) -> None:
        with self.database.writing() as db:
            undo.clear(db)

    def purge(self) -> int:
        """Erase every forgotten example for good, and the undo log with them."""
        with self.database.writing() as db:
            forgotten = db.execute("SELECT number FROM examples WHERE deleted AND NOT purged")
            if numbers := [number for (number,) in forgotten]:
                purge.erase(db, numbers, begin_change(db))
                undo.clear(db)
        self.finish_purge()
        return len(numbers)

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


def same_model(one: ModelIdentity, other: ModelIdentity) -> bool:
    """Whether they differ at most in name."""
    return replace(one, name=other.name) == other


def _new_id() -> str:
    return secrets.token_hex(16)


def _select(
    db: sqlite3.Connection,
    by: Selector,
    value: str,
    within: str | None = None,
    required: bool = True,
) -> list[int]:
    rows = db.execute(
        f"SELECT number FROM active WHERE {by} = ? AND label = coalesce(?, label)",
        [check_label(value), within and check_label(within)],
    ).fetchall()
    if required and not rows:
        raise InputError(f'There is no {_NOUNS[by]} "{value}".')
    return [number for (number,) in rows]


def _region(db: sqlite3.Connection) -> str:
    newest = "SELECT region FROM active ORDER BY number DESC LIMIT 1"
    text = read_setting(db, "region") or (db.execute(newest).fetchone() or [WHOLE_FRAME])[0]
    return str(text)


def _has_source(db: sqlite3.Connection, label: str, source: str, region: Region) -> bool:
    found = db.execute(
        "SELECT 1 FROM active WHERE source = ? AND +label = ? AND region = ?",  # + picks the index
        [source, label, str(region)],
    )
    return found.fetchone() is not None
