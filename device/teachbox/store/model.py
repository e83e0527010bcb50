"""Which model a store is tied to.

A new store whose model has patches may join devices that use the same model without them. So until
its first example, it can take that model instead, and any process may make it do so.
"""

import sqlite3

import msgspec
from msgspec.structs import replace

from teachbox.core.model_identity import ModelIdentity
from teachbox.store.settings import read_setting, write_setting

WITHOUT_PATCHES = "model without patches"  # a setting


def same_model(one: ModelIdentity, other: ModelIdentity) -> bool:
    """Whether they differ at most in name."""
    return replace(one, name=other.name) == other


def is_settled(db: sqlite3.Connection) -> bool:
    """Whether the store has ever held an example."""
    return bool(db.execute("SELECT 1 FROM examples WHERE take IS NOT NULL OR purged").fetchone())


def take_model(db: sqlite3.Connection, theirs: ModelIdentity) -> None:
    plain = msgspec.convert(read_setting(db, WITHOUT_PATCHES), ModelIdentity | None)
    if plain and same_model(plain, theirs) and not is_settled(db):
        write_setting(db, "model", plain)
