"""Which class each file of a data set belongs to, going by how the data set is laid out.

Only names and a few small files are looked at, so folders, archives and the page share this.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from teachbox.core.labels import check_label
from teachbox.core.model_identity import Medium
from teachbox.errors import InputError
from teachbox.media.walk import LABEL_FILE, is_wanted, natural_order
from teachbox.util.plural import counted

EDGE_IMPULSE_FILE = "info.labels"
MAX_DEPTH = 50

Purpose: TypeAlias = Literal["teach", "test"]
_Split: TypeAlias = Literal["train", "valid", "test"]
_Path: TypeAlias = tuple[str, ...]

_SPLITS: dict[_Split, set[str]] = {
    "train": {"train", "training", "trainset"},
    "valid": {"dev", "eval", "holdout", "val", "valid", "validate", "validation"},
    "test": {"test", "testing", "testset"},
}
_PREFERRED: dict[Purpose, tuple[_Split, ...]] = {"teach": ("train",), "test": ("test", "valid")}
_TEACHABLE_MACHINE = re.compile(r"(.+)-!-[0-9]+\.\w+", re.DOTALL)
_LABEL_FIRST = re.compile(r"([^.]+)\..+\.\w+")  # Edge Impulse's LABEL.ID.jpg


@dataclass
class Layout:
    classes: dict[str, list[str]] = field(default_factory=dict)  # each label's files
    notes: list[str] = field(default_factory=list)  # what was used and what was not, in sentences


class _Label(msgspec.Struct):
    label: str | None = None  # missing if there is none, or several


class _Listed(msgspec.Struct, rename="camel"):
    path: str
    category: str = ""
    label: _Label = msgspec.field(default_factory=_Label)
    bounding_boxes: list[msgspec.Raw] | None = None


class _Listing(msgspec.Struct):
    files: list[_Listed]


class _Folder(NamedTuple):
    path: _Path
    files: list[_Path]  # at any depth, each by its whole path

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    def loose(self) -> list[_Path]:
        return [file for file in self.files if len(file) == len(self.path) + 1]

    def children(self) -> list["_Folder"]:
        depth = len(self.path) + 1
        within = defaultdict(list)
        for file in self.files:
            if len(file) > depth:
                within[file[:depth]].append(file)
        return [_Folder(*each) for each in within.items()]


def read_layout(
    names: Iterable[str],
    read_text: Callable[[str], str],
    medium: Medium,
    purpose: Purpose = "teach",
    *,
    packed: bool = False,
) -> Layout:
    """It has no classes if all files are loose, and raises InputError if it is ambiguous.

    `packed` is for an archive or a drop, whose names may all start with the data set's own folder.
    """
    paths = [tuple(name.split("/")) for name in names]
    if max(map(len, paths), default=0) > MAX_DEPTH:
        raise InputError(f"A data set's folders may be at most {MAX_DEPTH} deep.")
    paths.sort(key=lambda path: list(map(natural_order, path)))
    reader = _Reader(set(paths), read_text, purpose)
    root = _Folder((), [path for path in paths if is_wanted(path, medium)])
    if packed and not root.loose() and len(tops := root.children()) == 1:
        [top] = tops
        if not reader.has_label(top) and 2 * len(top.loose()) < len(top.files):
            root = top
    reader.read(root)
    return reader.layout


def named_classes(names: Iterable[str]) -> set[str]:
    """The classes that the files' own names give, as in a Teachable Machine project."""
    return {found[1] for name in names if (found := _TEACHABLE_MACHINE.fullmatch(name))}


def is_split(name: str) -> bool:
    return _split_of(name) is not None


class _Reader:
    def __init__(self, paths: set[_Path], read_text: Callable[[str], str], purpose: Purpose):
        self.layout = Layout()
        self._paths = paths
        self._read_text = read_text
        self._purpose = purpose

    def has_label(self, folder: _Folder) -> bool:
        return (*folder.path, LABEL_FILE) in self._paths

    def read(self, folder: _Folder, *, in_part: bool = False) -> None:
        """`in_part`: the folder was not given, but found within a data set."""
        if self._read_listings(folder) or self._read_project(folder):
            return
        children = folder.children()
        if parts := self._parts(children):
            self._pass_over(folder.loose())
            self._read_parts(parts)
        elif len(children) == 1 and self._is_wrapper(children[0]):
            self._pass_over(folder.loose())
            self.layout.notes.append(f"The classes were looked for in {_shown(children[0].path)}.")
            self.read(children[0], in_part=in_part)
        elif in_part and [child.name.lower() for child in children] in ([], ["images"]):
            self._read_file_names(folder)
        elif children:
            self._pass_over(folder.loose())
            self._read_class_folders(children)

    def _is_wrapper(self, only: _Folder) -> bool:
        if self.has_label(only):
            return False
        if (*only.path, EDGE_IMPULSE_FILE) in self._paths or _is_project(only):
            return True
        inner, loose = only.children(), only.loose()
        if not inner or (loose and len(inner) == 1):
            return False
        if self._parts(inner) or not (loose or (len(inner) == 1 and not inner[0].children())):
            return True
        raise InputError(
            f"It is unclear whether {_shown(only.path)} is a class, or holds the classes; teach it "
            "under a label, or give that folder itself."
        )

    def _parts(self, children: list[_Folder]) -> list[tuple[_Split, _Folder]]:
        """Empty if they are classes, of which one may well be called "train"."""
        parts = [
            (split, child)
            for child in children
            if not self.has_label(child) and (split := _split_of(child.name))
        ]
        several = len({split for split, _ in parts}) > 1
        if several and len(parts) == len(children):
            return parts
        nested = {split for split, child in parts if len(child.children()) > 1}
        beside_flat = "train" in nested and not all(child.children() for child in children)
        if (several and nested) or beside_flat:
            names = _listed(_shown(child.path) for child in children)
            raise InputError(
                f"It is unclear whether {names} are classes, or parts of a data set; give the one "
                "folder that holds the classes."
            )
        return []

    def _read_parts(self, parts: list[tuple[_Split, _Folder]]) -> None:
        chosen = self._choose([(split, _shown(part.path)) for split, part in parts])
        for split, part in parts:
            if split == chosen:
                self.read(part, in_part=True)

    def _choose(self, parts: Iterable[tuple[_Split, str]]) -> _Split:
        """Teaching leaves alone what is there to test with."""
        named = {name: split for split, name in parts}
        chosen = next((each for each in _PREFERRED[self._purpose] if each in named.values()), None)
        if chosen is None:
            raise InputError(
                f"None of the parts {_listed(named)} is meant for {self._purpose}ing; give the "
                "one that you want."
            )
        used = _listed(name for name, split in named.items() if split == chosen)
        others = _listed(name for name, split in named.items() if split != chosen)
        why = ", kept back for testing" if self._purpose == "teach" else ""
        self.layout.notes.append(f"Of the data set's parts, {used} is used, and not {others}{why}.")
        return chosen

    def _read_class_folders(self, folders: list[_Folder]) -> None:
        taken: dict[str, _Folder] = {}
        for folder in folders:
            label = folder.name
            if self.has_label(folder):
                label = self._read_text("/".join((*folder.path, LABEL_FILE))).rstrip("\r\n")
            if (first := taken.setdefault(check_label(label), folder)) is not folder:
                both = f"{_shown(first.path)} and {_shown(folder.path)}"
                raise InputError(f"{both} name one class; merge them.")
            self._add(label, folder.files)

    def _read_project(self, folder: _Folder) -> bool:
        if not _is_project(folder):
            return False
        self.layout.notes.append("It is a Teachable Machine project.")
        for file in folder.files:
            self._add("/".join(file[len(folder.path) :]).rpartition("-!-")[0], [file])
        return True

    def _read_listings(self, folder: _Folder) -> bool:
        """An Edge Impulse export lists its files at its top, or else in each part."""
        name = (*folder.path, EDGE_IMPULSE_FILE)
        if name not in self._paths:
            return False
        try:
            listing = msgspec.json.decode(self._read_text("/".join(name)), type=_Listing)
        except msgspec.DecodeError as error:
            raise InputError(f"{_shown(name)} is not as Edge Impulse writes it: {error}.") from None
        self.layout.notes.append(f"The labels are from Edge Impulse's {_shown(name)}.")
        listed = {
            (*folder.path, *re.findall(r"[^/\\]+", each.path.removeprefix("./"))): each
            for each in listing.files
        }
        splits = {each.category: _split_of(each.category) or "train" for each in listed.values()}
        chosen = None
        if len(set(splits.values())) > 1:
            chosen = self._choose((split, category) for category, split in splits.items())
        unlabelled = []
        for file in folder.files:
            entry = listed.get(file)
            if entry and chosen not in (None, splits[entry.category]):
                continue
            if entry and entry.label.label and not entry.bounding_boxes:
                self._add(entry.label.label, [file])
            else:
                unlabelled.append(file)
        if folder.files and not self.layout.classes:
            raise InputError(f"{_shown(name)} gives no whole file one label, which a class needs.")
        if unlabelled:
            self.layout.notes.append(
                f"Passed over {counted(len(unlabelled), 'file')} with no label."
            )
        return True

    def _read_file_names(self, part: _Folder) -> None:
        """Older Edge Impulse exports have their labels only there."""
        found = [_LABEL_FIRST.fullmatch(file[-1]) for file in part.files]
        labels = Counter(each[1] for each in found if each)
        has_boxes = (*part.path, "bounding_boxes.labels") in self._paths
        plausible = all(found) and 1 < len(labels) < len(found) and not has_boxes
        if not plausible or part.name not in ("training", "testing"):
            raise InputError(
                f"{_shown(part.path)} is a part of a data set, but has no folder for each class; "
                f"sort its files into such folders, or, if it is a class, name it in {LABEL_FILE}."
            )
        self.layout.notes.append("The labels are from the files' names.")
        for file in part.files:
            self._add(file[-1].partition(".")[0], [file])

    def _add(self, label: str, files: list[_Path]) -> None:
        self.layout.classes.setdefault(check_label(label), []).extend(map("/".join, files))

    def _pass_over(self, loose: list[_Path]) -> None:
        if len(loose) == 1:
            self.layout.notes.append(
                f"{_shown(loose[0])} is in no class's folder, and is left out."
            )
        elif loose:
            some = f"{_shown(loose[0])} and {counted(len(loose) - 1, 'other file')}"
            self.layout.notes.append(f"{some} are in no class's folder, and are left out.")


def _is_project(folder: _Folder) -> bool:
    """Its files are all loose, but for those whose label holds a slash."""
    names = (file[-1] for file in folder.files)
    return bool(folder.loose()) and all(map(_TEACHABLE_MACHINE.fullmatch, names))


def _split_of(name: str) -> _Split | None:
    words = set(re.findall(r"[a-z]+", name.lower()))
    return next((split for split, names in _SPLITS.items() if words & names), None)


def _shown(path: _Path) -> str:
    return "".join(each if each.isprintable() else "?" for each in "/".join(path))


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last
