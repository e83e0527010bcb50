"""Zip archives. A member is unpacked only while it is read, and never under its own name."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

from teachbox.errors import InputError
from teachbox.media.kinds import HEAD_BYTES, ZIP, kind_of
from teachbox.media.memory import MEGABYTE

MAX_MEMBERS = 100_000
MAX_MEMBER_BYTES = 128 * MEGABYTE
MAX_TOTAL_BYTES = 20_000 * MEGABYTE
MAX_GROWTH = 100  # of a whole archive, once it is more than one member may be

_MAX_LISTING_BYTES = 16 * MEGABYTE
_ENCRYPTED, _UTF8 = 0x1, 0x800  # a member's flags
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError


@dataclass(frozen=True, slots=True)
class Member:
    archive: "Archive"
    info: zipfile.ZipInfo
    name: str  # with / between its folders

    def __str__(self) -> str:
        shown = "".join(each if each.isprintable() else "?" for each in self.name)
        return f"{self.archive.name}/{shown}"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """zipfile gives no more than the size that the member declares."""
        if self.info.flag_bits & _ENCRYPTED:
            trouble = "it needs a password, so unpack the archive first"
        elif self.info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            trouble = "it is compressed in a rare way, so unpack the archive first"
        elif self.info.file_size > MAX_MEMBER_BYTES:
            trouble = f"it unpacks to over the limit of {MAX_MEMBER_BYTES // MEGABYTE} MB"
        else:
            try:
                with self.archive.zip.open(self.info) as content:
                    yield content
                return
            except _DAMAGE:
                trouble = "the archive is damaged there"
            except OSError as error:
                trouble = str(error.strerror)
        raise InputError(f"{self} can't be read: {trouble}.")


File: TypeAlias = Path | Member


class Archive:
    """Any number of threads may read its members."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.name = name or str(path)
        self._file = _ListingLimit(path)
        try:
            self.zip = zipfile.ZipFile(self._file)
            self._check_limits(path.stat().st_size)
        except _DAMAGE as error:
            self._file.close()
            damaged = "it is a zip archive that is damaged or cut short."
            trouble = error if isinstance(error, InputError) else damaged
            raise InputError(f"{self.name} can't be read: {trouble}") from None
        members = (Member(self, info, _name_of(info)) for info in self.zip.infolist())
        self.members = [member for member in members if member.name and not member.info.is_dir()]

    def close(self) -> None:
        self._file.close()

    def _check_limits(self, packed: int) -> None:
        if len(self.zip.infolist()) > MAX_MEMBERS:
            raise InputError(f"it holds over the limit of {MAX_MEMBERS:,} files.")
        most = min(max(MAX_GROWTH * packed, MAX_MEMBER_BYTES), MAX_TOTAL_BYTES)
        if sum(info.file_size for info in self.zip.infolist()) > most:
            raise InputError(f"it unpacks to over its limit of {most // MEGABYTE:,} MB.")


def is_archive(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return kind_of(file.read(HEAD_BYTES)) is ZIP and path.suffix != ".npz"
    return False


@contextmanager
def on_disk(file: File) -> Iterator[Path]:
    """A path for the file. Errors in the block name a member as the user knows it."""
    if isinstance(file, Path):
        yield file
        return
    with tempfile.TemporaryDirectory(prefix="teachbox-") as folder:
        path = Path(folder, f"member{plain_suffix(file.name)}")
        with file.open() as content, path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        try:
            yield path
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(file))) from None


def plain_suffix(name: str) -> str:
    """All that is safe to keep of a name from elsewhere. It tells videos and sidecars apart."""
    return "".join(re.findall(r"\.[A-Za-z0-9]{1,12}\Z", name))


class _ListingLimit(io.FileIO):
    """zipfile reads an archive's whole listing at once, and keeps ten times its size."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_LISTING_BYTES:
            raise InputError(
                f"its listing is over the limit of {_MAX_LISTING_BYTES // MEGABYTE} MB."
            )
        return super().read(size)


def _name_of(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return "/".join(part for part in re.split(r"[/\\]", name) if part.strip("."))
