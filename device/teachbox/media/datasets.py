"""Labelled files, from the folders and archives that people have."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from teachbox.core.model_identity import Medium
from teachbox.errors import InputError
from teachbox.media.archives import Archive, File, is_archive
from teachbox.media.layouts import EDGE_IMPULSE_FILE, Purpose, named_classes, read_layout
from teachbox.media.memory import MEGABYTE
from teachbox.media.walk import LABEL_FILE, is_wanted, natural_order, walk

MAX_LABELS_BYTES = 16 * MEGABYTE


class Dataset(NamedTuple):
    classes: dict[str, list[File]]  # empty if no file is in a class
    notes: list[str]


class Files(ExitStack):
    """Finds files of one medium, and keeps their archives open until it exits."""

    def __init__(self, medium: Medium) -> None:
        super().__init__()
        self.medium = medium

    def of_one_class(self, path: Path, name: str | None = None) -> list[File]:
        """A file, or all that a folder or an archive holds. `name` is what the user calls it."""
        if not is_archive(path):
            return list(walk([path], self.medium))
        archive = self.enter_context(closing(Archive(path, name)))
        members = [each for each in archive.members if is_wanted(each.name.split("/"), self.medium)]
        if len(named_classes(each.name for each in members)) > 1:
            raise InputError(
                f"{archive.name} is a Teachable Machine project with classes of its own; give it "
                "to `teach --folders`, or drop it on the page outside any class."
            )
        return [*sorted(members, key=lambda member: natural_order(member.name))]

    def dataset(self, path: Path, purpose: Purpose = "teach", name: str | None = None) -> Dataset:
        """A folder or an archive that holds several classes."""
        files: dict[str, File]
        if packed := is_archive(path):
            archive = self.enter_context(closing(Archive(path, name)))
            files = {member.name: member for member in archive.members}
        else:
            files = {
                file.relative_to(path).as_posix(): file for file in self._in_folder(path, name)
            }
        layout = read_layout(
            files, lambda name: _read_text(files[name]), self.medium, purpose, packed=packed
        )
        if packed and not layout.classes and any(each.endswith(".zip") for each in files):
            raise InputError(
                f"{name or path} holds other archives, as a Teachable Machine sound project does; "
                "unpack it, and teach each of them under its label."
            )
        classes = {label: [files[each] for each in its] for label, its in layout.classes.items()}
        return Dataset(classes, layout.notes)

    def _in_folder(self, root: Path, name: str | None) -> Iterator[Path]:
        try:
            os.scandir(root).close()
        except NotADirectoryError:
            raise InputError(f"{name or root} is neither a folder nor a zip archive.") from None
        except OSError as error:
            raise InputError(f"The folder {root} can't be read: {error.strerror}.") from None
        media = list(walk([root], self.medium))
        yield from media
        folders = {root / each for file in media for each in file.relative_to(root).parents}
        yield from _label_files(folders)


def _label_files(folders: Iterable[Path]) -> Iterator[Path]:
    candidates = (folder / name for folder in folders for name in (LABEL_FILE, EDGE_IMPULSE_FILE))
    return filter(os.path.isfile, candidates)


def _read_text(file: File) -> str:
    with file.open("rb") if isinstance(file, Path) else file.open() as opened:
        content = opened.read(MAX_LABELS_BYTES)
    if len(content) == MAX_LABELS_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_LABELS_BYTES // MEGABYTE} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} must be saved as UTF-8.") from None
