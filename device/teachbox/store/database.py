"""The SQLite file: creating it, checking its format, and transactions from any thread."""

import os
import sqlite3
import stat
import threading
import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from teachbox.core.labels import normal_label
from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import StoreError
from teachbox.store import journal
from teachbox.store.clock import stamp_after
from teachbox.store.settings import write_setting
from teachbox.store.upgrade import upgrade
from teachbox.util.atomic_write import sync_folder

FORMAT = 2
CATALOGUE = "catalogue.sqlite"
SEGMENTS = "segments"

_APPLICATION_ID = int.from_bytes(b"TBOX")
_BUSY_SECONDS = 60
_IDLE_CONNECTIONS = 4
_KEPT_LOG_BYTES = 8 << 20


class Database:
    """Each transaction borrows a connection, so readers never wait for a writer's fsync."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / CATALOGUE
        self._idle: deque[sqlite3.Connection] = deque()
        self._writer = threading.Lock()
        self._closed = False
        self._opened: os.stat_result | None = None  # the file, when it was first opened to write

    @property
    def writable(self) -> bool:
        return all(os.access(path, os.W_OK) for path in (self.folder, self._file))

    def create(self, model: ModelIdentity) -> None:
        """Make an empty store, unless another process has just done so."""
        with self._translate_errors():
            self._create_folder()
            self._create_file()
            with self.writing() as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in _schema():
                        db.execute(statement)
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT}")
                    write_setting(db, "model", model)
            # Made last: from now on, a missing or empty catalogue is damage and not a new store.
            with suppress(FileExistsError):
                (self.folder / SEGMENTS).mkdir()
                share(self.folder / SEGMENTS, 0o2775)
            sync_folder(self.folder)

    def _create_folder(self) -> None:
        """Private, unless it is made where a group shares things. One that exists is left alone."""
        parent = self.folder.absolute().parent
        missing = [path for path in (parent, *parent.parents) if not path.exists()]
        parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.folder.mkdir(0o700)
            if parent.stat().st_mode & stat.S_ISGID:
                share(self.folder.absolute(), 0o2770)
        for path in self.folder.absolute(), *missing:
            sync_folder(path.parent)

    def _create_file(self) -> None:
        with closing(sqlite3.connect(self._file, timeout=_BUSY_SECONDS)) as db:
            share(self._file, 0o664)  # SQLite gives its log the same mode
            deadline = time.monotonic() + _BUSY_SECONDS
            while True:
                try:
                    db.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:  # this pragma won't wait for a lock
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def model(self) -> ModelIdentity | None:
        """The model of the store that is here, or None if there is none yet."""
        present = False
        with self._translate_errors(), suppress(FileNotFoundError):
            established = (self.folder / SEGMENTS).exists()
            # Opening an empty file would make SQLite delete the log beside it.
            present = self._file.stat().st_size > 0
        if not present:
            if established:
                raise self.damaged("it is missing or empty")
            return None
        with self.reading() as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                if established:
                    raise self.damaged("it is empty")
                return None
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise self.damaged("it is some other program's database")
            if (found := _format(db)) > FORMAT:
                raise StoreError(
                    f"The store {self.folder} has format {found}, from a newer teachbox than this "
                    "one; upgrade teachbox to open it."
                )
            row = db.execute("SELECT value FROM settings WHERE key = 'model'").fetchone()
        try:
            return msgspec.json.decode(row[0], type=ModelIdentity)
        except (TypeError, msgspec.DecodeError):
            raise self.damaged("it names no model") from None

    def is_outdated(self) -> bool:
        """Whether it is still in format 1, which lasts until it is first written to."""
        with self.connection() as db:
            return _format(db) == 1

    def spelling(self, label: str) -> str:
        """A label as this catalogue would hold it."""
        normal = normal_label(label)
        return label if normal == label or self.is_outdated() else normal

    def check_codes(self, codes: bytes | None, checksum: int) -> None:
        if not isinstance(codes, bytes) or zlib.crc32(codes) != checksum:
            raise self.damaged("an example fails its checksum")

    def damaged(self, how: str) -> StoreError:
        return StoreError(
            f"The catalogue of the store {self.folder} is damaged ({how}) and has been left as it "
            "is; import a backup into a new store."
        )

    def require_open(self) -> None:
        if self._closed:
            raise StoreError(f"The store {self.folder} has been closed.")

    @contextmanager
    def connection(self, *, to_write: bool = False) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction; whatever is left uncommitted is rolled back."""
        self.require_open()
        with self._translate_errors():
            db, reusable = self._borrow(to_write)
            try:
                yield db
            finally:
                db.rollback()
                if self._closed or not reusable or len(self._idle) >= _IDLE_CONNECTIONS:
                    db.close()
                else:
                    self._idle.append(db)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One unchanging view of the catalogue."""
        with self.connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def sharing(self) -> Iterator[sqlite3.Connection]:
        """A view for sync, with no stamp in it that an undo may yet lower."""
        while True:
            with self.reading() as db:
                if not (self.writable and _format(db) > 1 and journal.has_unshared(db)):
                    yield db
                    return
            with self.writing() as db:
                journal.share(db)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, on disk when the block ends."""
        with self._writer, self.connection(to_write=True) as db:
            # SQLite would go on confirming edits to a file that has been deleted.
            if self._opened and not os.path.samestat(self._opened, self._file.stat()):
                raise StoreError(f"The store {self.folder} has been replaced; open it again.")
            db.execute("BEGIN IMMEDIATE")
            if _format(db) == 1:
                upgrade(db, _schema())
                db.execute(f"PRAGMA user_version = {FORMAT}")
            yield db
            db.commit()

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _borrow(self, to_write: bool) -> tuple[sqlite3.Connection, bool]:
        """A connection, and whether it can serve again: one that only reads may go stale."""
        with suppress(IndexError):
            return self._idle.pop(), True
        if self.writable:
            self._opened = self._opened or self._file.stat()
            try:
                return self._connect("mode=rw"), True
            except sqlite3.OperationalError as error:
                if to_write or error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
                    raise
        elif to_write:
            raise StoreError(f"The store {self.folder} is read-only for this user.")
        # The disk is read-only or full, so SQLite can make neither a log nor the log's index.
        if not Path(f"{self._file}-wal").exists():
            return self._connect("immutable=1"), False
        if Path(f"{self._file}-shm").exists():
            return self._connect("mode=ro&readonly_shm=1"), False
        return self._connect("mode=ro&vfs=unix-none", locking="EXCLUSIVE"), False

    def _connect(self, options: str, locking: str = "NORMAL") -> sqlite3.Connection:
        db = sqlite3.connect(
            f"{self._file.absolute().as_uri()}?{options}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            db.execute(f"PRAGMA locking_mode = {locking}")
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the disk's cache
            db.execute("PRAGMA secure_delete = ON")
            db.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
            db.create_function("stamp_after", 2, stamp_after, deterministic=True)
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"The store {self.folder} can't be used: {error.strerror}.") from error
        except UnicodeDecodeError as error:  # in SQLite's own complaint about a garbled schema
            raise self.damaged("it holds garbled text") from error
        except sqlite3.DatabaseError as error:
            if str(error).startswith("Could not decode"):
                raise self.damaged("it holds garbled text") from error
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    raise self.damaged(str(error)) from error
                case sqlite3.SQLITE_FULL:
                    trouble = "its disk is full, so nothing was changed"
                case sqlite3.SQLITE_IOERR:
                    trouble = "its disk is full or failing, so nothing was changed"
                case sqlite3.SQLITE_READONLY:
                    trouble = "it is read-only for this user"
                case sqlite3.SQLITE_BUSY:
                    trouble = "another program has kept it locked"
                case _:
                    trouble = str(error)
            raise StoreError(f"The store {self.folder} can't be used: {trouble}.") from error


def stored_model(folder: Path) -> ModelIdentity | None:
    """The model of the store in a folder, or None if there is none. Creates nothing."""
    with closing(Database(folder)) as database:
        return database.model()


def _schema() -> list[str]:
    return Path(__file__).with_name("schema.sql").read_text().split(";\n")


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def share(path: Path, at_most: int) -> None:
    """Let whoever may use the folder above use this too, whatever the umask."""
    with suppress(PermissionError):  # FAT has no modes, and another user may have been first
        path.chmod(path.parent.stat().st_mode & at_most)
