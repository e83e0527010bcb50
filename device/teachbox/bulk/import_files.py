"""Teaching many files, of which some may be unreadable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from teachbox.box import Box
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.store import Burst
from teachbox.util.parallel import in_parallel

FILES_PER_TAKE = 1000  # bounds memory, and how long other writers wait


@dataclass
class ImportCounts:
    """What became of one class's files."""

    taught: int = 0
    known: int = 0
    unreadable: int = 0


def import_files(
    box: Box,
    files: Mapping[str, Sequence[Path]],
    *,
    rotate: bool = False,
    kind: Kind | None = None,
    on_file: Callable[[Path, InputError | None], None] = lambda path, error: None,
) -> dict[str, ImportCounts]:
    """Teach each label its files, passing over bad ones, and give it `kind`. All is one edit."""
    summary = "teach several classes" if len(files) != 1 else f'teach "{check_label(*files)}"'
    region, counts = box.region, {}
    with box.store.one_edit(summary):
        for label, paths in files.items():
            counts[label] = _import_class(box, label, paths, region, rotate, on_file)
            if kind and box.store.count_bursts(label, up_to=1):
                box.set_kind(label, kind)
    return counts


def _import_class(
    box: Box,
    label: str,
    paths: Sequence[Path],
    region: Region,
    rotate: bool,
    on_file: Callable[[Path, InputError | None], None],
) -> ImportCounts:
    counts = ImportCounts()
    seen: set[str | None] = set()
    for start in range(0, len(paths), FILES_PER_TAKE):
        bursts: list[Burst] = []
        prepare = box.preparer(label, region, rotate=rotate)
        batch = enumerate(paths[start : start + FILES_PER_TAKE])
        for (_, path), outcome in in_parallel(prepare, batch):
            try:
                burst = outcome.result()
            except InputError as error:
                counts.unreadable += 1
                on_file(path, error)
                continue
            if burst and burst.source not in seen:
                seen.add(burst.source)
                bursts.append(burst)
            else:
                counts.known += 1
            on_file(path, None)
        box.add(label, bursts, region)
        counts.taught += len(bursts)
    return counts
