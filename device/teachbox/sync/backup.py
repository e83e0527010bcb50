"""Export and import: a whole store as one bundle, in bounded memory."""

from collections import deque
from collections.abc import Generator, Iterator
from typing import IO

from teachbox.store import Store, purge, undo
from teachbox.store.changeset import Changeset, Want
from teachbox.store.changeset_reader import pack
from teachbox.store.merge import merge
from teachbox.store.merge import restore as stamp_afresh
from teachbox.sync.bundle import BundleReader, write_bundle


def export_chunks(store: Store, *, media: bool = True) -> Generator[bytes, None, None]:
    """The store as it was at one moment. Close the generator if you leave it unfinished."""
    with store.database.reading() as db:

        def changesets() -> Iterator[tuple[Changeset, bool]]:
            rows = db.execute("SELECT id FROM examples ORDER BY number")
            wants = deque(Want(example, True, media) for (example,) in rows)
            last = False
            while not last:
                changeset = pack(store, db, wants)
                last = not wants
                yield changeset, last

        yield from write_bundle(store.model, changesets())


def check_bundle(file: IO[bytes], name: str) -> BundleReader:
    """Read a seekable file through, and return a reader of it once it has proved whole."""
    deque(BundleReader(file, name).changesets(), maxlen=0)
    file.seek(0)
    return BundleReader(file, name)


def import_bundle(store: Store, file: IO[bytes], name: str, *, restore: bool = False) -> int:
    """Merge a seekable file, or none of it if it is damaged. Counts the examples that changed."""
    return import_checked(store, check_bundle(file, name), restore=restore)


def import_checked(store: Store, bundle: BundleReader, *, restore: bool = False) -> int:
    """`restore` also puts the bundle's examples back as they were, in one action to undo."""
    bundle.require(store.model)
    changed, action = 0, 0
    for changeset in bundle.changesets():
        # A transaction for each parcel, so that teaching goes on during a long import.
        with store.database.writing() as db:
            merged = merge(store, db, changeset)
            if restore:
                action = action or undo.begin_action(db, "restore a backup")
                merged |= stamp_afresh(db, changeset, action)
        changed += len(merged)
    purge.finish_purge(store.database)
    return changed
