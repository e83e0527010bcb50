"""One unchanging view of the examples, for fitting and evaluating."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from teachbox.core.arrays import Vectors
from teachbox.errors import PurgedError
from teachbox.store.clock import latest_change
from teachbox.store.codec import Codec
from teachbox.store.database import Database
from teachbox.store.purge import last_erasure


class Entry(NamedTuple):
    number: int
    id: str
    label: str
    take: str
    burst: str
    views: int  # how many vectors it has: its own, then any augmented ones
    checksum: int


_ENTRY = ", ".join(Entry._fields)


class Snapshot:
    def __init__(self, database: Database, db: sqlite3.Connection, codec: Codec) -> None:
        self._database = database
        self._db = db
        self._codec = codec
        self.change = latest_change(db)

    @property
    def last_erasure(self) -> int:
        """Whatever was derived before this sequence number may hold purged data."""
        return last_erasure(self._db)

    def entries(self, since: int = 0) -> Iterator[Entry]:
        """The active examples that have changed after a sequence number."""
        rows = self._db.execute(f"SELECT {_ENTRY} FROM active WHERE sequence > ?", [since])
        return map(Entry._make, rows)

    def entries_without_bulk(self, since: int, after: int, bulk: int) -> Iterator[Entry]:
        """Leaves out those numbered above `after` that came in a change of `bulk` or more."""
        rows = self._db.execute(
            f"SELECT {_ENTRY} FROM active WHERE sequence > ?1 AND (number <= ?2 OR sequence IN"
            " (SELECT sequence FROM examples WHERE sequence > ?1 GROUP BY 1 HAVING count(*) < ?3))",
            [since, after, bulk],
        )
        return map(Entry._make, rows)

    def touched(self, since: int) -> list[int]:
        """The numbers of all examples that have changed after it, deleted ones too."""
        rows = self._db.execute("SELECT number FROM examples WHERE sequence > ?", [since])
        return [number for (number,) in rows]

    def members(self, label: str) -> Iterator[Entry]:
        rows = self._db.execute(f"SELECT {_ENTRY} FROM active WHERE label = ?", [label])
        return map(Entry._make, rows)

    def members_with_media(self, label: str) -> Iterator[Entry]:
        """Newest first."""
        rows = self._db.execute(
            f"SELECT {_ENTRY} FROM active JOIN media USING (number) WHERE label = ?"
            " ORDER BY number DESC",
            [label],
        )
        return map(Entry._make, rows.fetchall())

    def count_vectors(self, *, since: int = 0, up_to: int) -> int:
        """Those of `entries(since)`, counting no further than the limit."""
        query = "SELECT total(views) FROM (SELECT views FROM active WHERE sequence > ? LIMIT ?)"
        return min(up_to, int(self._db.execute(query, [since, up_to]).fetchone()[0]))

    def vectors(self, numbers: Iterable[int]) -> Vectors:
        """Every view of these examples, in order."""
        return self._codec.decode(b"".join(map(self._codes, numbers)))

    def _codes(self, number: int) -> bytes:
        row = self._db.execute(
            "SELECT take IS NULL, codes, checksum FROM examples LEFT JOIN vectors USING (number)"
            " WHERE number = ?",
            [int(number)],
        ).fetchone()
        purged, codes, checksum = row or (False, None, 0)
        if purged:
            raise PurgedError(f"The store {self._database.folder} was purged meanwhile; try again.")
        self._database.check_codes(codes, checksum)
        return bytes(codes or b"")
