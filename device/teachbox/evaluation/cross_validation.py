"""Testing a store on its own examples, with whole takes left out of the fit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, zip_longest
from typing import TypeAlias

from teachbox.box import Box
from teachbox.evaluation.report import Report
from teachbox.evaluation.sweep import variants
from teachbox.index.building import IndexBuilder
from teachbox.rules.training_set import Reader, TrainingSet
from teachbox.store.snapshot import Entry, Snapshot

FOLDS = 5
MAX_ROWS = 3000  # a larger store is tested on a part of each class
_MOST_SWEPT = 1500
_DOMINANT = 0.75  # of a class's bursts; without such a take, too little of the class would be left

_Unit: TypeAlias = list[Entry]  # examples that are only ever left out together


def evaluate(
    box: Box, *, sweep: bool = False, on_progress: Callable[[int, int], None] | None = None
) -> Report:
    """Refit without a fifth of each class's takes, test on those, and so on in turn."""
    report, builder = Report.begin(box), box.index.builder
    builders = variants(builder) if sweep else {report.segments: builder}
    cross_validate(builders, *sampled_units(box, report), report, sweep, on_progress)
    return report


def sampled_units(box: Box, report: Report) -> tuple[list[list[_Unit]], Reader]:
    """Each class's examples that will be tested, and a copy of their vectors."""
    box.require_examples()
    with box.store.snapshot() as snapshot:
        classes = _trimmed(_units(snapshot, report))
        return classes, snapshot.copy_vectors(e.number for unit in chain(*classes) for e in unit)


def cross_validate(
    builders: Mapping[int, IndexBuilder],
    classes: list[list[_Unit]],
    read: Reader,
    report: Report,
    sweep: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> None:
    """Fills in the report. `builders` are by their number of segments."""
    builder = builders[report.segments]
    right: Counter[int] = Counter()
    swept = 0
    folds = min(FOLDS, max(map(len, classes), default=0))
    stride = 1 + sum(len(unit) for units in classes for unit in units) // _MOST_SWEPT
    for fold in range(folds):
        taught, tested = _split(classes, fold)
        if not tested:
            continue
        fitted = builder.fit_arrays(TrainingSet(taught, read))
        classifiers = {count: each.load(*fitted) for count, each in builders.items()}
        for position, entry in enumerate(tested):
            vector = read([entry.number])[0]
            answer = classifiers[report.segments].classify(vector)
            report.record(entry.label, answer, entry.id, entry.take)
            if sweep and position % stride == 0:
                swept += 1
                for count, classifier in classifiers.items():
                    right[count] += classifier.classify(vector).best == entry.label
        if on_progress:
            on_progress(fold + 1, folds)
    report.sweep = {count: hits / swept for count, hits in right.items()}
    report.suspects.sort(key=lambda suspect: -suspect.confidence)


def _units(snapshot: Snapshot, report: Report) -> list[list[_Unit]]:
    """Each class's takes; or, for a take that is most of the class, its files."""
    members = defaultdict(list)
    for entry in TrainingSet(snapshot.entries(), snapshot.vectors).entries:
        members[entry.label].append(entry)
    classes = []
    for label in filter(members.__contains__, report.classes):
        units = _grouped(members[label], "take")
        bursts = [_grouped(unit, "burst") for unit in units]
        largest = max(bursts, key=len)
        if len(largest) > max(1, _DOMINANT * sum(map(len, bursts))):
            units.pop(bursts.index(largest))
            units += largest
            report.split_takes.append(label)
        report.takes[label] = len(units)
        classes.append(units)
    return classes


def _grouped(entries: Iterable[Entry], field: str) -> list[_Unit]:
    groups = defaultdict(list)
    for entry in entries:
        groups[getattr(entry, field)].append(entry)
    return list(groups.values())


def _trimmed(classes: list[list[_Unit]]) -> list[list[_Unit]]:
    """Small classes stay whole; the others share what room is left, and draw on all their takes."""
    room, trimmed = MAX_ROWS, []
    for done, units in enumerate(sorted(classes, key=lambda units: _rows(chain(*units)))):
        share, kept, rows = room // (len(classes) - done), set[int](), 0
        for entry in filter(None, chain(*zip_longest(*units))):
            if rows >= share and len(kept) >= 2:
                break
            kept.add(entry.number)
            rows += entry.views
        room -= rows
        thinned = ([entry for entry in unit if entry.number in kept] for unit in units)
        trimmed.append(list(filter(None, thinned)))
    return trimmed


def _rows(entries: Iterable[Entry]) -> int:
    return sum(entry.views for entry in entries)


def _split(classes: list[list[_Unit]], fold: int) -> tuple[list[Entry], list[Entry]]:
    taught: list[Entry] = []
    tested: list[Entry] = []
    for units in classes:
        for position, unit in enumerate(units):
            (tested if len(units) > 1 and position % FOLDS == fold else taught).extend(unit)
    copies = {(entry.label, entry.checksum) for entry in taught}  # they would always be right
    return taught, [entry for entry in tested if (entry.label, entry.checksum) not in copies]
