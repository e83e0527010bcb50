"""Folders and archives of classes, as `teach` and `evaluate` take them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from teachbox.errors import InputError

if TYPE_CHECKING:
    from teachbox.media.archives import File
    from teachbox.media.datasets import Files
    from teachbox.media.layouts import Purpose


def labelled_files(finder: "Files", path: Path, purpose: "Purpose") -> "dict[str, list[File]]":
    """Each class's files. It says how it found them."""
    classes, notes = finder.dataset(path, purpose)
    if not classes:
        raise InputError(
            f"No {finder.medium} files were found in sub-folders of {path}; it needs one for each "
            "class. For a single class, use `teachbox teach LABEL PATH`."
        )
    for note in notes:
        print(note, file=sys.stderr)  # a progress bar makes room for this, but not for click
    return classes
