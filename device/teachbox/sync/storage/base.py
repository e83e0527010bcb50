"""A place that only keeps files: a folder or a bucket."""

import re
import secrets
from contextlib import AbstractContextManager
from typing import Protocol

from teachbox.sync.bundle import SUFFIX, Readable

_BUNDLE_NAME = re.compile(rf"[0-9a-f]{{32}}{re.escape(SUFFIX)}")


class GoneError(Exception):
    """A bundle was deleted after it had been listed, as compaction does."""


class ObjectStorage(Protocol):
    """Its methods raise SyncError when the place can't be reached."""

    name: str

    def head(self) -> str | None:
        """A few bytes that differ after every announcement."""

    def announce(self) -> str | None:
        """Let readers know that the bundles have changed. Returns the new head."""

    def listing(self, *, expected: bool) -> dict[str, str]:
        """Each bundle's name, with a version that changes if its bytes do.

        Unless the place is `expected` to exist, it may be one that the first bundle will make.
        """

    def open(self, name: str) -> AbstractContextManager[Readable]:
        """Raises GoneError."""

    def put(self, name: str, data: bytes) -> str:
        """Write all of a bundle durably, or none of it. Returns its version."""

    def delete(self, name: str) -> None: ...

    def remove_partial_files(self) -> None:
        """Erase whatever interrupted writers have left."""

    def close(self) -> None: ...


def new_bundle_name() -> str:
    return secrets.token_hex(16) + SUFFIX


def is_bundle_name(name: str) -> bool:
    """Files with any other name are not ours, and are neither read nor deleted."""
    return _BUNDLE_NAME.fullmatch(name) is not None
