"""What a store knows a folder or bucket to hold, and so what to upload and what to compact."""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from teachbox.store.changeset import Changeset, ExampleState, Want
from teachbox.store.changeset_reader import CHANGESET_BYTES, STATE_BYTES
from teachbox.store.merge import merge
from teachbox.store.store import Store

# Bundles are merged only with others of their size, so an example is rewritten about twice.
_TIER_LIMITS = (CHANGESET_BYTES // 32, CHANGESET_BYTES // 2)

_COPIES = "copies JOIN bundles USING (bundle)"


class UploadPlan(NamedTuple):
    lacking: deque[Want]  # what the store has and no bundle holds
    obsolete: set[str]  # bundles to delete
    repacked: deque[Want]  # all that those hold, to be uploaded anew first


class RemoteInventory:
    """Each public method is one transaction."""

    def __init__(self, store: Store, remote: str) -> None:
        self._store = store
        self._remote = remote

    def versions(self) -> dict[str, str]:
        sql = "SELECT name, version FROM bundles WHERE remote = ?"
        with self._store.database.reading() as db:
            return dict(db.execute(sql, [self._remote]))

    def merge(self, name: str, version: str, changeset: Changeset) -> int:
        """Merge a downloaded bundle and note what it holds. Counts the examples that changed."""
        states = changeset.states
        return merge(self._store, changeset, lambda db: self._record(db, name, version, states))

    def record(self, name: str, version: str, changeset: Changeset) -> None:
        """Note what an uploaded bundle holds."""
        with self._store.database.writing() as db:
            self._record(db, name, version, changeset.states)

    def drop(self, names: Iterable[str]) -> None:
        with self._store.database.writing() as db:
            for name in names:
                self._drop(db, name)

    def plan(self, *, media: bool, threshold: int, idle_threshold: int) -> UploadPlan:
        """So many bundles of one size are compacted; `idle_threshold` if nothing is lacking."""
        with self._store.database.sharing() as db:
            lacking = self._lacking(db, media=media)
            candidates = self._compaction_candidates(db, threshold if lacking else idle_threshold)
            obsolete = self._with_purged_data(db) | candidates
            return UploadPlan(lacking, obsolete, self._contents(db, obsolete))

    def _record(self, db: Connection, name: str, version: str, states: list[ExampleState]) -> None:
        self._drop(db, name)
        [(bundle,)] = db.execute(
            "INSERT INTO bundles (remote, name, version) VALUES (?, ?, ?) RETURNING bundle",
            [self._remote, name, version],
        )
        db.executemany(
            "INSERT INTO copies SELECT number, ?, ?, ?, ?, ? FROM examples WHERE id = ?",
            ((bundle, s.label_stamp, s.deleted_stamp, s.size, s.media, s.id) for s in states),
        )

    def _drop(self, db: Connection, name: str) -> None:
        sql = "DELETE FROM bundles WHERE remote = ? AND name = ? RETURNING bundle"
        dropped = db.execute(sql, [self._remote, name]).fetchall()
        db.executemany("DELETE FROM copies WHERE bundle = ?", dropped)

    def _lacking(self, db: Connection, *, media: bool) -> deque[Want]:
        rows = db.execute(
            """
            SELECT id, NOT deleted AND take IS NOT NULL AND (
                total(size) = 0
                OR :media AND total(media) = 0 AND mine.number IN (SELECT number FROM media)
            ) AS body
            FROM examples AS mine LEFT JOIN copies AS theirs ON theirs.number = mine.number
                AND +bundle IN (SELECT bundle FROM bundles WHERE remote = :remote)
            WHERE purged OR mine.deleted_stamp != ''
            GROUP BY mine.number
            HAVING body
                OR purged AND min(theirs.label_stamp) IS NOT ''
                OR mine.label_stamp > coalesce(max(theirs.label_stamp), '')
                OR mine.deleted_stamp > coalesce(max(theirs.deleted_stamp), '')
            ORDER BY mine.number
            """,
            {"remote": self._remote, "media": media},
        )
        return deque(Want(example, bool(body), media) for example, body in rows)

    def _with_purged_data(self, db: Connection) -> set[str]:
        """The bundles that hold more of a purged example than its id."""
        rows = db.execute(
            f"SELECT DISTINCT name FROM {_COPIES} JOIN examples USING (number)"
            " WHERE remote = ? AND purged AND copies.label_stamp != ''",
            [self._remote],
        )
        return {name for (name,) in rows}

    def _compaction_candidates(self, db: Connection, threshold: int) -> set[str]:
        """The bundles worth merging: many of one size, or all if they are mostly repeats."""
        rows = db.execute(
            f"SELECT name, total(size + {STATE_BYTES}) FROM bundles"
            " LEFT JOIN copies USING (bundle) WHERE remote = ? GROUP BY bundle",
            [self._remote],
        )
        weights = dict(rows)
        [(needed,)] = db.execute(
            f"SELECT total(size + {STATE_BYTES}) FROM"
            f" (SELECT max(size) AS size FROM {_COPIES} WHERE remote = ? GROUP BY number)",
            [self._remote],
        )
        if sum(weights.values()) > 2 * needed + CHANGESET_BYTES:
            return set(weights)
        tiers = defaultdict(set)
        for name, weight in weights.items():
            if weight < _TIER_LIMITS[-1]:
                tiers[bisect(_TIER_LIMITS, weight)].add(name)
        return {name for names in tiers.values() if len(names) >= threshold for name in names}

    def _contents(self, db: Connection, names: set[str]) -> deque[Want]:
        rows = db.execute(
            f"SELECT id, max(size), max(media) FROM {_COPIES} JOIN examples USING (number)"
            " WHERE remote = ? AND name IN (SELECT value FROM json_each(?))"
            " GROUP BY number ORDER BY number",
            [self._remote, msgspec.json.encode(names).decode()],
        )
        return deque(Want(example, size > 0, bool(media)) for example, size, media in rows)
