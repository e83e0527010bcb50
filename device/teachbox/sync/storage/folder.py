"""A folder as object storage: a USB stick, a network share, or one that another tool mirrors."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from teachbox.errors import SyncError
from teachbox.sync.bundle import BundleError, Readable
from teachbox.sync.storage.base import GoneError, is_bundle_name
from teachbox.util.atomic_write import PARTIAL, sync_folder, whole_file


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.normpath(path.absolute()))
        self.name = os.fsencode(self._path).decode(errors="backslashreplace")

    def head(self) -> str:
        """Listing a folder is cheap, and also notices what people delete or copy in by hand."""
        listing = sorted(self.listing(expected=False).items())
        return hashlib.sha256(repr(listing).encode()).hexdigest()

    def announce(self) -> str:
        return self.head()

    def listing(self, *, expected: bool) -> dict[str, str]:
        versions = {}
        with self._translate_errors():
            if not expected and not self._path.exists() and self._path.parent.is_dir():
                return {}
            for path in self._path.iterdir():
                if is_bundle_name(path.name) and path.is_file():
                    with suppress(FileNotFoundError):
                        versions[path.name] = _version(path)
        return versions

    @contextmanager
    def open(self, name: str) -> Iterator[Readable]:
        path = self._path / name
        try:
            with path.open("rb") as file:
                yield file
        except FileNotFoundError:
            raise GoneError from None
        except OSError as error:
            raise BundleError(f"The bundle {path} can't be read: {error.strerror}.") from error

    def put(self, name: str, data: bytes) -> str:
        with self._translate_errors():
            with suppress(FileExistsError):
                self._path.mkdir()
                sync_folder(self._path.parent)
            while True:
                try:
                    with whole_file(self._path / name) as file:
                        file.write(data)
                    return _version(self._path / name)
                except FileNotFoundError:  # another device has removed or compacted it away
                    self._path.stat()

    def delete(self, name: str) -> None:
        with self._translate_errors():
            (self._path / name).unlink(missing_ok=True)

    def remove_partial_files(self) -> None:
        with self._translate_errors():
            for path in self._path.glob(f".*{PARTIAL}"):
                path.unlink(missing_ok=True)

    def close(self) -> None:
        pass

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise SyncError(f"The folder {self.name} is not there; mount it or make it.") from error
        except OSError as error:
            raise SyncError(f"The folder {self.name} can't be used: {error.strerror}.") from error


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"
