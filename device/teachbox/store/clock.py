"""Stamps, which order edits across devices without trusting any wall clock.

A stamp is a Lamport counter followed by a random operation id, both in hex of fixed width, so
that comparing the text compares the stamps.
"""

import secrets
import sqlite3
from typing import NamedTuple

CLOCK_DIGITS = 12
LAST_COUNTER = 2**47 - 1
FIRST_STAMP = "0" * 28

# No honest clock gets this far. Not following one that claims to means that ours never runs out.
_FURTHEST_FOLLOWED = 2**46


class Change(NamedTuple):
    """One transaction that changed the examples."""

    sequence: int
    operation: str
    clock: int

    @property
    def counter(self) -> str:
        return f"{self.clock:0{CLOCK_DIGITS}x}"

    @property
    def stamp(self) -> str:
        return self.counter + self.operation


def new_operation() -> str:
    return secrets.token_hex(8)


def latest_change(db: sqlite3.Connection) -> Change:
    row = db.execute("SELECT * FROM history ORDER BY sequence DESC LIMIT 1").fetchone()
    return Change(*row) if row else Change(0, "", 0)


def begin_change(db: sqlite3.Connection, *, after_clock: int = 0) -> Change:
    """Record a change that comes after every change in the store, and after `after_clock` too."""
    last = latest_change(db)
    clock = max(last.clock, min(after_clock, _FURTHEST_FOLLOWED))
    change = Change(last.sequence + 1, new_operation(), clock + 1)
    db.execute("INSERT INTO history VALUES (?, ?, ?)", change)
    return change


def includes(db: sqlite3.Connection, change: Change) -> bool:
    """Whether that change is in this store's past, and not in some copy's."""
    found = db.execute("SELECT * FROM history WHERE sequence = ?", [change.sequence])
    return change.sequence == 0 or found.fetchone() == change


def clock_of(stamp: str) -> int:
    return int(stamp[:CLOCK_DIGITS] or "0", 16)


def operation_of(stamp: str) -> str:
    return stamp[CLOCK_DIGITS:]


def stamp_after(stamp: str, former: str) -> str:
    """The stamp, with its counter raised if need be to beat the one that it replaces."""
    if stamp > former:
        return stamp
    return Change(0, operation_of(stamp), min(clock_of(former) + 1, LAST_COUNTER)).stamp


def operation_sql(stamp_column: str) -> str:
    return f"substr({stamp_column}, {CLOCK_DIGITS + 1})"
