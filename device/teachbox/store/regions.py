"""The store's region, and those that its examples were taught with."""

import sqlite3

from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.store.settings import read_setting, write_setting

REGION = "region"  # the setting


def current(db: sqlite3.Connection) -> Region:
    """Until the store has a region of its own, the newest example's stands in."""
    newest = "SELECT region FROM active ORDER BY number DESC LIMIT 1"
    text = read_setting(db, REGION) or (db.execute(newest).fetchone() or [WHOLE_FRAME])[0]
    return Region.parse(text)


def taught(db: sqlite3.Connection) -> dict[Region, int]:
    """How many examples each region has, commonest first."""
    # The + keeps SQLite off an index that would make it hop about the table.
    rows = db.execute(
        "SELECT region, count(*) FROM examples WHERE +deleted = 0 AND +take IS NOT NULL"
        " GROUP BY region ORDER BY 2 DESC, 1"
    )
    return {Region.parse(region): count for region, count in rows}


def choose(db: sqlite3.Connection, region: Region) -> None:
    write_setting(db, REGION, str(region))


def is_chosen(db: sqlite3.Connection) -> bool:
    return read_setting(db, REGION) is not None


def adopt(db: sqlite3.Connection) -> None:
    """A store with no region of its own takes the one that most of its examples have."""
    if not is_chosen(db) and (regions := taught(db)):
        choose(db, next(iter(regions)))
