"""The history's SQLite file.

Each use has a connection of its own and a rollback journal, so the file is the whole of it, and
may be copied or deleted at any quiet moment.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from teachbox.core.event_ids import id_text
from teachbox.errors import StoreError
from teachbox.store.database import share

NAME = "history.sqlite"
QUARTER_SECONDS = 900

_FORMAT = 1
_BUSY_SECONDS = 30


class DamagedHistoryError(StoreError):
    pass


@contextmanager
def connected(folder: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Commits at the end. Without `create`, a history that is not there acts as an empty one."""
    path = folder / NAME
    with _translate_errors(path):
        if create and not path.exists():
            path.touch()
            share(path, 0o664)
        database = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(database, timeout=_BUSY_SECONDS)) as db:
            [(found,)] = db.execute("PRAGMA user_version")
            if found > _FORMAT:
                raise StoreError(f"The history {path} is from a newer teachbox than this one.")
            if not found:
                db.executescript(Path(__file__).with_name("schema.sql").read_text())
            db.execute("PRAGMA synchronous = EXTRA")  # a commit outlasts a power cut
            db.execute("PRAGMA secure_delete = ON")
            with db:
                yield db


def source_of(id: int) -> str:
    """What marks the example that is taught from an entry, as its hash does a file's."""
    return f"history {id_text(id)}"


def copy_history(folder: Path, target: Path) -> None:
    if (folder / NAME).exists():
        with connected(folder) as source, connected(target, create=True) as db:
            source.backup(db)


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"The history {path} can't be used: {error.strerror}.") from error
    except sqlite3.DatabaseError as error:
        if type(error) is sqlite3.DatabaseError:  # its subclasses are for all other trouble
            raise DamagedHistoryError(
                f"The history {path} is damaged; `teachbox history --clear` starts a new one."
            ) from error
        raise StoreError(f"The history {path} can't be used: {error}.") from error
