"""Values that are local to one store."""

import sqlite3
from typing import Any

import msgspec


def read_setting(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
    return msgspec.json.decode(row[0]) if row else None


def write_setting(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("REPLACE INTO settings VALUES (?, ?)", [key, msgspec.json.encode(value)])
