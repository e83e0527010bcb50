"""Unfinished copies of a store's crops, made elsewhere, which a purge must be able to find."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teachbox.util.atomic_write import PARTIAL, partial_path, sync_folder

_NOTE = ".draft"  # a file in the store that holds a draft's path


@contextmanager
def draft_of(target: Path, store_folder: Path) -> Iterator[Path]:
    """A hidden path beside `target`. What is left there goes now, or after a kill, in a purge."""
    draft = partial_path(target.absolute())
    note = store_folder / (draft.name + _NOTE)
    try:
        with suppress(OSError), note.open("wb") as file:  # a read-only store has no purges
            file.write(os.fsencode(draft))
            file.flush()
            os.fsync(file.fileno())
            sync_folder(store_folder)
        yield draft
    finally:
        with suppress(OSError):
            _remove(draft)
            note.unlink()


def remove_drafts(store_folder: Path) -> None:
    for note in store_folder.glob(f".*{PARTIAL}{_NOTE}"):
        with suppress(FileNotFoundError):  # its maker has just cleared it away
            draft = Path(os.fsdecode(note.read_bytes()))
            if draft.name + _NOTE == note.name:
                _remove(draft)
            note.unlink()


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    else:
        draft.unlink(missing_ok=True)
