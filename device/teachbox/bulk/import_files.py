"""Teaching many files, of which some may be unreadable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from teachbox.box import Box
from teachbox.errors import InputError
from teachbox.store import Burst, Take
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
    on_file: Callable[[Path, InputError | None], None] = lambda path, error: None,
) -> dict[str, ImportCounts]:
    """Teach each label its files, passing over bad ones. One undo takes back the whole import."""
    region = box.region
    counts_by_class = {label: ImportCounts() for label in files}
    last_take: Take | None = None
    for label, paths in files.items():
        counts = counts_by_class[label]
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
            last_take = box.add(label, bursts, region, undo_with=last_take) or last_take
            counts.taught += len(bursts)
    return counts_by_class
