"""What a store knows a shelf to hold, and so what to upload and what to compact."""

import sqlite3
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterable

import msgspec

from teachbox.store.changeset import ExampleState, Want
from teachbox.store.changeset_reader import CHANGESET_BYTES, STATE_BYTES

# Bundles are merged only with others of their size, so an example is rewritten about twice.
_TIER_LIMITS = (CHANGESET_BYTES // 32, CHANGESET_BYTES // 2)

_COPIES = "copies JOIN bundles USING (bundle)"


class RemoteInventory:
    """A view for one transaction."""

    def __init__(self, db: sqlite3.Connection, remote: str) -> None:
        self._db = db
        self._remote = remote

    def versions(self) -> dict[str, str]:
        return dict(self._ask("SELECT name, version FROM bundles WHERE remote = :remote"))

    def record(self, name: str, version: str, states: Iterable[ExampleState]) -> None:
        """Note a bundle whose examples are all in the store."""
        self.drop([name])
        [(bundle,)] = self._db.execute(
            "INSERT INTO bundles (remote, name, version) VALUES (?, ?, ?) RETURNING bundle",
            [self._remote, name, version],
        )
        self._db.executemany(
            "INSERT INTO copies SELECT number, ?, ?, ?, ?, ? FROM examples WHERE id = ?",
            ((bundle, s.label_stamp, s.deleted_stamp, s.size, s.media, s.id) for s in states),
        )

    def drop(self, names: Iterable[str]) -> None:
        for name in names:
            dropped = self._ask(
                "DELETE FROM bundles WHERE remote = :remote AND name = :name RETURNING bundle",
                name=name,
            )
            self._db.executemany("DELETE FROM copies WHERE bundle = ?", dropped.fetchall())

    def lacking(self, *, media: bool) -> deque[Want]:
        """Whatever the store has and no bundle holds."""
        rows = self._ask(
            """
            SELECT id, NOT deleted AND take IS NOT NULL AND (
                total(size) = 0
                OR :media AND total(media) = 0 AND mine.number IN (SELECT number FROM media)
            ) AS body
            FROM examples AS mine LEFT JOIN copies AS theirs ON theirs.number = mine.number
                AND +bundle IN (SELECT bundle FROM bundles WHERE remote = :remote)
            GROUP BY mine.number
            HAVING body
                OR purged AND min(theirs.label_stamp) IS NOT ''
                OR mine.label_stamp > coalesce(max(theirs.label_stamp), '')
                OR mine.deleted_stamp > coalesce(max(theirs.deleted_stamp), '')
            ORDER BY mine.number
            """,
            media=media,
        )
        return deque(Want(example, bool(body), media) for example, body in rows)

    def tainted(self) -> set[str]:
        """The bundles that hold more of a purged example than its id."""
        rows = self._ask(
            f"SELECT DISTINCT name FROM {_COPIES} JOIN examples USING (number)"
            " WHERE remote = :remote AND purged AND copies.label_stamp != ''"
        )
        return {name for (name,) in rows}

    def compaction_candidates(self, crowd: int) -> set[str]:
        """The bundles worth merging: a crowd of one size, or all if they are mostly repeats."""
        weights = dict(
            self._ask(
                f"SELECT name, total(size + {STATE_BYTES}) FROM bundles"
                " LEFT JOIN copies USING (bundle) WHERE remote = :remote GROUP BY bundle"
            )
        )
        [(needed,)] = self._ask(
            f"SELECT total(size + {STATE_BYTES}) FROM"
            f" (SELECT max(size) AS size FROM {_COPIES} WHERE remote = :remote GROUP BY number)"
        )
        if sum(weights.values()) > 2 * needed + CHANGESET_BYTES:
            return set(weights)
        tiers = defaultdict(set)
        for name, weight in weights.items():
            if weight < _TIER_LIMITS[-1]:
                tiers[bisect(_TIER_LIMITS, weight)].add(name)
        return {name for names in tiers.values() if len(names) >= crowd for name in names}

    def contents(self, names: set[str]) -> deque[Want]:
        """All that these bundles hold between them."""
        rows = self._ask(
            f"SELECT id, max(size), max(media) FROM {_COPIES} JOIN examples USING (number)"
            " WHERE remote = :remote AND name IN (SELECT value FROM json_each(:names))"
            " GROUP BY number ORDER BY number",
            names=msgspec.json.encode(names).decode(),
        )
        return deque(Want(example, size > 0, bool(media)) for example, size, media in rows)

    def _ask(self, sql: str, **parameters: object) -> sqlite3.Cursor:
        return self._db.execute(sql, {"remote": self._remote, **parameters})
