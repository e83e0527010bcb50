"""The counts that an evaluation gathers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from teachbox.core.prediction import Prediction

_SUSPECT_CONFIDENCE = 0.8


class Suspect(NamedTuple):
    """An example or file that was confidently taken for another class."""

    id: str  # of the example, or the file's path
    take: str | None
    label: str
    looks_like: str
    confidence: float


class ConfusionTable(NamedTuple):
    title: str
    headings: list[str]  # each class's number, then "other" if any answer fell outside them
    rows: dict[str, list[int]]  # by true class


@dataclass
class Results:
    """An answer is right if its best class is, whether or not it was called unknown."""

    classes: Mapping[str, int]  # all that are taught, with their numbers of examples
    segments: int
    on_files: bool = False
    other_region: int = 0  # examples that were taught with another region than is looked at now
    confusion: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    unknown: Counter[str] = field(default_factory=Counter)  # by true class
    suspects: list[Suspect] = field(default_factory=list)  # the surest first
    sweep: dict[int, float] = field(default_factory=dict)  # accuracy by number of segments

    # With takes left out:
    takes: dict[str, int] = field(default_factory=dict)  # what could be left out, by class
    split_takes: list[str] = field(default_factory=list)  # classes left out file by file
    # On files:
    untaught: Counter[str] = field(default_factory=Counter)  # files of classes never taught
    already_taught: int = 0
    unreadable: list[str] = field(default_factory=list)

    def record(self, label: str, answer: Prediction, id: str, take: str | None = None) -> None:
        assert answer.best is not None
        self.unknown[label] += answer.label is None
        if label not in self.classes:
            self.untaught[label] += 1
            return
        self.confusion[label][answer.best] += 1
        self.check_label(label, answer, id, take)

    def check_label(self, label: str, answer: Prediction, id: str, take: str | None) -> None:
        if answer.label and answer.label != label and answer.confidence >= _SUSPECT_CONFIDENCE:
            self.suspects.append(Suspect(id, take, label, answer.label, answer.confidence))

    @property
    def tested(self) -> int:
        return sum(answers.total() for answers in self.confusion.values())

    @property
    def accuracy(self) -> float | None:
        right = sum(answers[label] for label, answers in self.confusion.items())
        return right / self.tested if self.tested else None

    @property
    def unknown_share(self) -> float | None:
        unknown = sum(self.unknown[label] for label in self.confusion)
        return unknown / self.tested if self.tested else None

    def accuracy_of(self, label: str) -> float:
        return self.confusion[label][label] / self.confusion[label].total()

    def table(self, most_classes: int) -> ConfusionTable:
        """Of the weakest classes, in the store's order."""
        weakest = set(sorted(self.confusion, key=self.accuracy_of)[:most_classes])
        labels = [label for label in self.classes if label in weakest]
        headings = [str(number) for number in range(1, len(labels) + 1)]
        rows = {label: [self.confusion[label][answer] for answer in labels] for label in labels}
        if any(self.confusion[label].keys() - weakest for label in labels):
            headings.append("other")
            for label, row in rows.items():
                row.append(self.confusion[label].total() - sum(row))
        whose = "Each class" if len(labels) == len(self.confusion) else "The weakest classes"
        return ConfusionTable(f"{whose} (rows), by the answer given", headings, rows)
