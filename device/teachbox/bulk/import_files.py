"""Teaching many files, of which some may be unreadable."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from teachbox.box import Box
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.media.archives import File, on_disk
from teachbox.pipeline.inspection.inspector import require_support
from teachbox.store import Burst
from teachbox.store.renames import Renames
from teachbox.util.parallel import in_parallel

FILES_PER_TAKE = 1000  # bounds memory, and how long other writers wait
TEACH_SEVERAL = "teach several classes"


@dataclass
class ImportCounts:
    """What became of one class's files."""

    taught: int = 0
    known: int = 0
    unreadable: int = 0


def import_files(
    box: Box,
    files: Mapping[str, Sequence[File]],
    *,
    rotate: bool = False,
    kind: Kind | None = None,
    renames: Renames | None = None,
    on_file: Callable[[File, InputError | None], None] = lambda file, error: None,
) -> dict[str, ImportCounts]:
    """Teach each label its files, passing over bad ones, and give it `kind`. All is one edit.

    A class that is renamed meanwhile, or since `renames` began, gets its files under its new name.
    """
    region, counts, renames = box.region, {}, renames or box.store.renames()
    if kind == "inspected":
        require_support(box.extractor)
    with box.store.one_edit(summary_of(files)):
        for name, its_files in files.items():
            counts[name] = _import_class(box, name, renames, its_files, region, rotate, on_file)
            if kind and box.store.count_bursts(label := renames.current(name), up_to=1):
                box.set_kind(label, kind)
    return counts


def summary_of(labels: Collection[str]) -> str:
    return TEACH_SEVERAL if len(labels) != 1 else f'teach "{check_label(*labels)}"'


def _import_class(
    box: Box,
    name: str,
    renames: Renames,
    files: Sequence[File],
    region: Region,
    rotate: bool,
    on_file: Callable[[File, InputError | None], None],
) -> ImportCounts:
    counts = ImportCounts()
    seen: set[str | None] = set()
    for start in range(0, len(files), FILES_PER_TAKE):
        bursts: list[Burst] = []
        prepare = partial(_unpack_for, box.preparer(renames.current(name), region, rotate=rotate))
        batch = enumerate(files[start : start + FILES_PER_TAKE])
        for (_, file), outcome in in_parallel(prepare, batch):
            try:
                burst = outcome.result()
            except InputError as error:
                counts.unreadable += 1
                on_file(file, error)
                continue
            if burst and burst.source not in seen:
                seen.add(burst.source)
                bursts.append(burst)
            else:
                counts.known += 1
            on_file(file, None)
        box.add(renames.current(name), bursts, region)
        renames.follow(name)
        counts.taught += len(bursts)
    return counts


def _unpack_for(
    prepare: Callable[[tuple[int, Path]], Burst | None], numbered: tuple[int, File]
) -> Burst | None:
    position, file = numbered
    with on_disk(file) as path:
        return prepare((position, path))
