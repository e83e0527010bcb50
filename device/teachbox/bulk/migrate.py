"""Carrying a store over to another model, by embedding its crops or clips anew."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from teachbox.box import Box
from teachbox.core.region import Region
from teachbox.errors import InputError, StoreError
from teachbox.extractors.weights import Progress
from teachbox.pipeline.base import Sample
from teachbox.pipeline.inspection.inspector import require_support
from teachbox.pipeline.teaching import BurstMaker, sample_from_media
from teachbox.store import Burst, Example, Store, Take
from teachbox.store.drafts import draft_of
from teachbox.store.history.file import DamagedHistoryError, copy_history
from teachbox.util.atomic_write import sync_folder
from teachbox.util.parallel import map_in_parallel


@dataclass
class Migration:
    carried: Counter[str] = field(default_factory=Counter)
    left_behind: Counter[str] = field(default_factory=Counter)  # no usable crop or clip


def migrate(
    old: Store,
    model: str,
    target: Path,
    *,
    rotate: bool = False,
    on_download: Progress | None = None,
    on_progress: Progress = lambda done, total: None,
) -> Migration:
    """Build a new store at `target`, whole or not at all. The old one is only read."""
    if target.exists():
        raise InputError(f"{target} already exists; choose a new folder with --to.")
    with _built_aside(target, old) as draft, Box(draft, model, on_download=on_download) as new:
        if (medium := new.store.model.medium) != old.model.medium or medium == "vector":
            raise InputError(
                f"A store for {old.model.name} holds nothing that {new.store.model.name} can embed."
            )
        migration, classes = Migration(), old.classes()
        if "inspected" in old.kinds(classes).values():
            require_support(new.extractor)  # or faulty parts would pass as good
        total = sum(classes.values())
        for label in classes:
            for take in reversed(old.takes(label)):
                carried = _carry(old, new, take, rotate)
                migration.carried += Counter({label: carried})
                migration.left_behind += Counter({label: take.size - carried})
                on_progress(migration.carried.total() + migration.left_behind.total(), total)
        if not migration.carried:
            raise InputError(f"The store {old.folder} has no crops or clips to migrate from.")
        for slot, label in old.bindings.all().items():
            new.store.bindings.bind(slot, label)
        for label, kind in old.kinds({*classes, *old.bindings.all().values()}).items():
            if kind != "ordinary":
                with suppress(InputError):  # none of the class was carried over
                    new.set_kind(label, kind)
        new.region = old.region()
        with suppress(DamagedHistoryError):
            copy_history(old.folder, draft)
        new.store.clear_journal()  # or an undo would take away what was carried over
    return migration


def _carry(old: Store, new: Box, take: Take, rotate: bool) -> int:
    maker = BurstMaker(new.modality, new.store, take.label, rotate=rotate)

    def sample_of(example: Example) -> Sample | None:
        return sample_from_media(new.modality, old.media(example.id))

    def burst_of(numbered: tuple[int, list[Example]]) -> Burst | None:
        position, examples = numbered
        samples = [sample for sample in map(sample_of, examples) if sample]
        return maker.make(samples, position, examples[0].source) if samples else None

    groups: dict[str, list[Example]] = {}
    for example in old.examples(take.id):
        if example.label == take.label:
            groups.setdefault(example.burst, []).append(example)
    bursts = [burst for burst in map_in_parallel(burst_of, enumerate(groups.values())) if burst]
    added = new.add(take.label, bursts, Region.parse(take.region))
    return added.size if added else 0


@contextmanager
def _built_aside(target: Path, old: Store) -> Iterator[Path]:
    try:
        with draft_of(target, old.folder) as draft:
            yield draft
            draft.rename(target)
            sync_folder(target.parent)
    except OSError as error:
        raise StoreError(f"The store {target} can't be made: {error.strerror}.") from error
