"""Export and import: a whole store as one bundle, in bounded memory."""

from collections import deque
from collections.abc import Generator
from contextlib import closing
from typing import IO

from teachbox.store import Store
from teachbox.store.changeset_reader import pack_all
from teachbox.store.merge import import_changesets
from teachbox.sync.bundle import BundleReader, write_bundle


def export_chunks(store: Store, *, media: bool = True) -> Generator[bytes, None, None]:
    """The store as it was at one moment. Close the generator if you leave it unfinished."""
    with closing(pack_all(store, media=media)) as changesets:
        yield from write_bundle(store.model, changesets)


def check_bundle(file: IO[bytes], name: str) -> BundleReader:
    """Read a seekable file through, and return a reader of it once it has proved whole."""
    deque(BundleReader(file, name).changesets(), maxlen=0)
    file.seek(0)
    return BundleReader(file, name)


def import_bundle(store: Store, file: IO[bytes], name: str, *, restore: bool = False) -> int:
    """Merge a seekable file, or none of it if it is damaged. Counts the examples that changed."""
    return import_checked(store, check_bundle(file, name), restore=restore)


def import_checked(store: Store, bundle: BundleReader, *, restore: bool = False) -> int:
    """One edit to undo. `restore` also puts the bundle's examples back as they were."""
    bundle.require(store.model_for(bundle.model))
    return import_changesets(store, bundle.changesets(), restore=restore)
