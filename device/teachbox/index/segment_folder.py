"""A store's folder of segment files, which several processes share without locks.

A file is written aside, named once and never changed. Deleting one is always safe: whoever has it
mapped reads on, and whoever wants it fits again.
"""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from teachbox.store import Store

_ABANDONED_SECONDS = 600
_NAME = re.compile(r"([a-z]+)-([0-9]{12})-[0-9a-f]+\.(segment|partial)")


class SegmentFile(NamedTuple):
    sequence: int  # of the last change that it includes
    path: Path
    rule: str

    @property
    def finished(self) -> bool:
        return self.path.suffix == ".segment"


def segment_files(store: Store) -> list[SegmentFile]:
    """Newest first."""
    names = ((path, _NAME.fullmatch(path.name)) for path in store.segment_folder.glob("*"))
    return sorted((SegmentFile(int(n[2]), path, n[1]) for path, n in names if n), reverse=True)


def new_path(store: Store, rule: str, sequence: int) -> Path:
    store.segment_folder.mkdir(exist_ok=True)
    return store.segment_folder / f"{rule}-{sequence:012d}-{secrets.token_hex(4)}.partial"


def remove(path: Path) -> None:
    with suppress(OSError):  # it is gone already, or the disk is read-only
        path.unlink()


def prune(store: Store) -> None:
    """Remove the files that are replaced or abandoned, and all that predate a purge."""
    files = segment_files(store)
    newest = {file.rule: file for file in reversed(files) if file.finished}
    with store.snapshot() as snapshot:
        for file in files:
            best = newest.get(file.rule)
            replaced = best is not None and best != file and best.sequence >= file.sequence
            if replaced or _abandoned(file) or file.sequence < snapshot.last_erasure:
                remove(file.path)


def _abandoned(file: SegmentFile) -> bool:
    with suppress(OSError):
        return not file.finished and time.time() - file.path.stat().st_mtime > _ABANDONED_SECONDS
    return False
