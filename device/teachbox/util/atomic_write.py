"""Files and folders that survive a power cut."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".teachbox-partial"


def sync_folder(folder: Path) -> None:
    """Make the names in a folder durable, where the system has a way to."""
    if sys.platform != "win32":
        with suppress(OSError):  # network and FUSE file systems often have none
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def partial_path(path: Path) -> Path:
    """A hidden place beside a path, in which to build it."""
    return path.with_name(f".{secrets.token_hex(8)}{PARTIAL}")


@contextmanager
def whole_file(path: Path, partial: Path | None = None) -> Iterator[BinaryIO]:
    """Write a file that takes its name only once all of it is on disk."""
    partial = partial or partial_path(path)
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)
