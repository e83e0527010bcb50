"""Export of the crops and clips, a folder for each class, as `teach --folders` reads them."""

import re
import unicodedata
from pathlib import Path

from teachbox.errors import InputError
from teachbox.media.layouts import is_split
from teachbox.media.walk import LABEL_FILE, is_junk
from teachbox.store import Store

_NAME_BYTES = 200  # file systems allow 255
_UNSAFE = re.compile(
    r'[/\\:*?"<>|]|^[. ]|[. ]$'
    r"|^(?=(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$))",  # devices, on Windows
    re.IGNORECASE,
)
_SUFFIXES = {b"\xff\xd8": ".jpg", b"RIFF": ".wav", b"fLaC": ".flac"}


def export_folders(store: Store, root: Path) -> int:
    """Write into a new or empty folder. Counts the files; some examples may have none."""
    if root.exists() and any(root.iterdir()):
        raise InputError(f"The folder {root} is not empty; name a new one.")
    taken: set[str] = set()
    written = 0
    for label in store.classes():
        folder = root / _folder_name(label, taken)
        for take in store.takes(label):
            for example in store.examples(take.id, label=label):
                if media := store.media(example.id):
                    _make_folder(folder, label)
                    (folder / f"{take.id[:8]}-{example.id}{_suffix(media)}").write_bytes(media)
                    written += 1
    return written


def _folder_name(label: str, taken: set[str]) -> str:
    """One that is safe and distinct on Linux, macOS and Windows, since exports get copied."""
    stem = _UNSAFE.sub("_", label.encode()[:_NAME_BYTES].decode(errors="ignore"))
    name, count = stem, 1
    while (folded := unicodedata.normalize("NFD", name).casefold()) in taken or is_junk(name):
        count += 1
        name = f"({count}) {stem}_"
    taken.add(folded)
    return name


def _make_folder(folder: Path, label: str) -> None:
    if not folder.exists():
        folder.mkdir(parents=True)
        if folder.name != label or is_split(label):
            (folder / LABEL_FILE).write_text(label, encoding="utf-8-sig")


def _suffix(media: bytes) -> str:
    return next((suffix for magic, suffix in _SUFFIXES.items() if media.startswith(magic)), ".bin")
