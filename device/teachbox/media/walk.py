"""Finding the media files in folders as people really keep them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from teachbox.core.model_identity import Medium


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


LABEL_FILE = ".label"  # in a class's folder, for a label that can't be a folder's name

VIDEOS = _suffixes(
    "264 265 3g2 3gp asf avi dav dv flv h264 h265 hevc ivf m2ts m2v m4v mjpeg mjpg mkv mov mp4 "
    "mpeg mpg mts mxf nut ogv rm ts vob webm wmv y4m"
)
_STILLS = _suffixes(
    "arw avif bmp cr2 cr3 dng gif heic heif hif jfif jp2 jpe jpeg jpg jxl nef pbm pgm png pnm ppm "
    "svg tif tiff webp"
)
_SOUNDS = _suffixes("aac aif aifc aiff amr au caf flac m4a mka mp2 mp3 oga ogg opus w64 wav wma")
_VECTORS = _suffixes("npy npz")
_SIDECARS = _suffixes(
    "7z aae asd aup3 bak cache cfg csv cue db doc docx dop gz htm html ini ipynb json jsonl labels "
    "lnk log lrc lrv m3u m3u8 md md5 nfo pdf pkf plist pp3 py reapeaks rst rtf sfk sh sha256 "
    "srt tar thm tm toml tsv txt url vtt xls xlsx xml xmp xz yaml yml zip"
)
# Only what is known to be something else is passed over. A file of an unknown kind may be a photo
# that the user counts on, so it goes to the decoder, which reads it or names it.
_FOREIGN: dict[Medium, frozenset[str]] = {
    "picture": _SIDECARS | _SOUNDS | _VECTORS,
    "sound": _SIDECARS | _STILLS | _VECTORS,
    "vector": _SIDECARS | _STILLS | _SOUNDS | VIDEOS,
}
_JUNK = re.compile(
    r"\..*|.*:zone\.identifier|thumbs\.db|icon\r|__macosx|@eadir|\$recycle\.bin|lost\+found"
    r"|system volume information",
    re.IGNORECASE | re.DOTALL,
)
_NOTICES = frozenset({"attribution", "authors", "copying", "licence", "license", "readme"})


def walk(paths: Iterable[str | os.PathLike[str]], medium: Medium) -> Iterator[Path]:
    """Each named file, and each folder's files of this medium, in natural order.

    A folder that can't be listed is yielded itself, so that the reader names it.
    """
    for path in map(Path, paths):
        yield from _within(path, medium, set())


def is_wanted(parts: Sequence[str], medium: Medium) -> bool:
    """Whether a file that is found in a folder, by this path from there, may be of the medium."""
    name = parts[-1].lower()
    foreign = PurePosixPath(name).suffix in _FOREIGN[medium] or name in _NOTICES
    return not foreign and not any(map(is_junk, parts))


def is_junk(name: str) -> bool:
    """Whether a file or folder is hidden, or was left there by an operating system."""
    return bool(_JUNK.fullmatch(name))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2.jpg before 10.jpg."""
    parts = re.split(r"([0-9]{1,30})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _within(path: Path, medium: Medium, seen: set[str]) -> Iterator[Path]:
    try:
        with os.scandir(path) as listing:
            entries = sorted(listing, key=lambda entry: natural_order(entry.name))
    except OSError:
        yield path
        return
    if (real := os.path.realpath(path)) in seen:  # links can lead in circles
        return
    seen.add(real)
    for entry in entries:
        if is_junk(entry.name):
            continue
        child = path / entry.name
        # The os.path tests answer False where Path's would raise.
        if os.path.isdir(child):  # noqa: PTH112
            yield from _within(child, medium, seen)
        elif not is_wanted([entry.name], medium):
            continue
        elif os.path.isfile(child) or not os.path.exists(child):  # noqa: PTH110, PTH113
            yield child  # a broken link too, but no pipe: reading one would hang
