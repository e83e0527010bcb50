"""Testing a store on its own examples, with whole takes left out of the fit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain, zip_longest
from typing import TypeAlias

from teachbox.box import Box
from teachbox.errors import PurgedError
from teachbox.evaluation.report import Report
from teachbox.evaluation.screening import misplaced
from teachbox.evaluation.sweep import variants
from teachbox.index.building import IndexBuilder
from teachbox.rules.training_set import Reader, TrainingSet
from teachbox.store.snapshot import Entry, Snapshot

FOLDS = 5
MAX_ROWS = 3000  # a larger store is tested on a part of each class
_ENOUGH = 1000  # tested examples, which give the accuracy to a point or two
_MOST_SWEPT = 1500
_DOMINANT = 0.75  # of a class's bursts; without such a take, too little of the class would be left

_Unit: TypeAlias = list[Entry]  # examples that are only ever left out together


def evaluate(
    box: Box,
    *,
    sweep: bool = False,
    brief: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Refit without a fifth of each class's takes, test on those, and so on in turn.

    If `brief`, that ends once enough are tested, and the rest are only checked for wrong labels.
    """
    while True:
        report, builder = Report.begin(box), box.index.builder
        builders = variants(builder) if sweep else {report.segments: builder}
        classes = sampled_units(box, report)
        with suppress(PurgedError):
            cross_validate(builders, classes, box.store.vectors, report, sweep, brief, on_progress)
            return report


def sampled_units(box: Box, report: Report) -> list[list[_Unit]]:
    """Each class's examples that will be tested.

    Small classes stay whole; the others share what room is left, and draw on all their takes.
    """
    box.require_examples()
    room, sampled = MAX_ROWS, {}
    with box.store.snapshot() as snapshot:
        for done, label in enumerate(sorted(report.classes, key=report.classes.__getitem__)):
            if members := _in_content_order(snapshot, label):
                units, was_split = _units(members)
                kept = _trimmed(units, room // (len(report.classes) - done))
                room -= sum(entry.views for entry in chain(*kept))
                sampled[label] = kept, len(units), was_split
    labels = [label for label in report.classes if label in sampled]
    report.takes = {label: sampled[label][1] for label in labels}
    report.split_takes = [label for label in labels if sampled[label][2]]
    return [sampled[label][0] for label in labels]


def cross_validate(
    builders: Mapping[int, IndexBuilder],
    classes: list[list[_Unit]],
    read: Reader,
    report: Report,
    sweep: bool = False,
    brief: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> None:
    """Fills in the report. `builders` are by their number of segments."""
    builder = builders[report.segments]
    right: Counter[int] = Counter()
    swept = 0
    folds = min(FOLDS, max(map(len, classes), default=0))
    stride = 1 + sum(len(unit) for units in classes for unit in units) // _MOST_SWEPT
    for fold in range(folds):
        taught, tested = _split(classes, [_fold(units, fold) for units in classes])
        if not tested:
            continue
        fitted = builder.fit_arrays(TrainingSet(taught, read))
        classifiers = {count: each.load(*fitted, read) for count, each in builders.items()}
        for position, entry in enumerate(tested):
            vector = read([entry.number])[0]
            answer = classifiers[report.segments].classify(vector)
            report.record(entry.label, answer, entry.id, entry.take)
            if sweep and position % stride == 0:
                swept += 1
                for count, classifier in classifiers.items():
                    right[count] += classifier.classify(vector).best == entry.label
        doubtful = None
        if brief and report.tested >= _ENOUGH:
            later = (_fold(units, n) for units in classes for n in range(fold + 1, folds))
            doubtful = misplaced(classifiers[report.segments], list(chain(*chain(*later))), read)
        del fitted, classifiers  # before the next fit takes its own memory
        if doubtful is not None:
            _check_labels(builder, classes, doubtful, read, report)
            break
        if on_progress:
            on_progress(fold + 1, folds)
    report.sweep = {count: hits / swept for count, hits in right.items()}
    report.suspects.sort(key=lambda suspect: -suspect.confidence)


def _check_labels(
    builder: IndexBuilder,
    classes: list[list[_Unit]],
    doubtful: list[Entry],
    read: Reader,
    report: Report,
) -> None:
    """They were not picked by chance, so they count towards no figure."""
    wanted = set(doubtful)
    left_out = [
        [u for u in units if not wanted.isdisjoint(u)][: len(units) - 1] for units in classes
    ]
    taught, tested = _split(classes, left_out)
    if tested := [entry for entry in tested if entry in wanted]:
        classifier = builder.fit(TrainingSet(taught, read))
        for entry in tested:
            answer = classifier.classify(read([entry.number])[0])
            report.check_label(entry.label, answer, entry.id, entry.take)


def _in_content_order(snapshot: Snapshot, label: str) -> list[Entry]:
    members = {entry.number: entry for entry in snapshot.members(label)}
    if not members:  # forgotten just now
        return []
    ordered = TrainingSet(members.values(), snapshot.vectors).entries["number"]
    return [members[number] for number in ordered.tolist()]


def _units(members: list[Entry]) -> tuple[list[_Unit], bool]:
    """A class's takes; or, for a take that is most of the class, its files. Also says if so."""
    units = _grouped(members, "take")
    bursts = [_grouped(unit, "burst") for unit in units]
    largest = max(bursts, key=len)
    if split := len(largest) > max(1, _DOMINANT * sum(map(len, bursts))):
        units.pop(bursts.index(largest))
        units += largest
    return units, split


def _grouped(entries: Iterable[Entry], field: str) -> list[_Unit]:
    groups = defaultdict(list)
    for entry in entries:
        groups[getattr(entry, field)].append(entry)
    return list(groups.values())


def _trimmed(units: list[_Unit], share: int) -> list[_Unit]:
    """About that many rows, from each unit in turn."""
    kept, rows = set[int](), 0
    for entry in filter(None, chain(*zip_longest(*units))):
        if rows >= share and len(kept) >= 2:
            break
        kept.add(entry.number)
        rows += entry.views
    return list(filter(None, ([e for e in unit if e.number in kept] for unit in units)))


def _fold(units: list[_Unit], fold: int) -> list[_Unit]:
    return units[fold::FOLDS] if len(units) > 1 else []


def _split(
    classes: list[list[_Unit]], left_out: list[list[_Unit]]
) -> tuple[list[Entry], list[Entry]]:
    tested = list(chain(*chain(*left_out)))
    numbers = {entry.number for entry in tested}
    taught = [entry for entry in chain(*chain(*classes)) if entry.number not in numbers]
    copies = {(entry.label, entry.checksum) for entry in taught}  # they would always be right
    return taught, [entry for entry in tested if (entry.label, entry.checksum) not in copies]
