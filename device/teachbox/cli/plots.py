"""Where `classify --plot` puts its pictures."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from teachbox.core.arrays import Picture
from teachbox.errors import InputError

_SUFFIXES = ".png", ".jpg", ".jpeg"


def plot_paths(files: Sequence[Path], given: Path) -> dict[Path, Path]:
    """A name for each file's plot, which is never that of another plot or of a file."""
    if given.suffix and not given.is_dir():
        if given.suffix.lower() not in _SUFFIXES or len(files) > 1:
            raise InputError("--plot takes a .png or .jpg file for one picture, or else a folder.")
        targets = dict.fromkeys(files, given)
    else:
        targets, seen = {}, Counter[str]()
        for file in files:
            seen[name := file.stem.casefold()] += 1
            number = f"-{seen[name]}" if seen[name] > 1 else ""
            targets[file] = given / f"{file.stem}-plot{number}.jpg"
    if taken := {each.resolve() for each in files} & {each.resolve() for each in targets.values()}:
        raise InputError(f"The plot would overwrite {min(taken)}; name another place.")
    return targets


def save_plot(picture: Picture, path: Path) -> None:
    from PIL import Image

    try:
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(picture).save(path)
    except OSError as error:
        raise InputError(f"The plot {path} can't be saved: {error.strerror}.") from error
