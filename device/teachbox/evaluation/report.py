"""The results of an evaluation, with a summary and advice in plain words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Self

from teachbox.box import Box
from teachbox.evaluation.results import Results
from teachbox.util.plural import counted

_MOST_NAMED = 3
_MIXED_UP = 0.05  # of two classes' answers
_OFTEN_UNKNOWN = 0.2
_GOOD = 0.9
_ENOUGH_TAKES = 3
_NO_NEW_FILES = "No file there is a new example of a taught class, so there is no accuracy."
_NO_SECOND_TAKE = (
    "Nothing can be tested yet: a class needs a second take to check the first against."
)


class Report(Results):
    @classmethod
    def begin(cls, box: Box, *, on_files: bool = False) -> Self:
        classes, taught = box.classes(), box.store.regions()
        other_region = sum(taught.values()) - taught.get(box.region, 0)
        return cls(classes, box.index.builder.params.segments, on_files, other_region)

    @property
    def summary(self) -> str:
        if self.accuracy is None:
            return _NO_NEW_FILES if self.on_files else _NO_SECOND_TAKE
        if self.on_files:
            tested = counted(self.tested, "file")
        else:
            tested = f"{counted(self.tested, 'example')}, each left out while it was tested"
        unknown = f"{self.unknown_share:.0%} came out as unknown"
        if len(self.classes) == 1:
            return f"With one class there is nothing to mix up. Of {tested}, {unknown}."
        return f"The best class was right for {self.accuracy:.1%} of {tested}; {unknown}."

    @property
    def advice(self) -> list[str]:
        """The most useful first."""
        problems = [
            *_regions(self),
            *_gaps(self),
            *_suspects(self),
            *_mix_ups(self),
            *_unknowns(self),
            *_segments(self),
        ]
        if not problems and self.accuracy is not None:
            problems.append(
                "Nothing stands out. If it errs in use, teach that very view under the right label."
                if self.accuracy >= _GOOD
                else "The mistakes are spread over many classes; teach more takes of each."
            )
        return [*problems, *_caveats(self)]

    def as_json(self) -> dict[str, object]:
        return {
            "accuracy": self.accuracy,
            "tested": self.tested,
            "unknown": self.unknown_share,
            "confusion": self.confusion,
            "unknown_by_class": self.unknown,
            "untested": [label for label in self.classes if label not in self.confusion],
            "untaught": self.untaught,
            "other_region": self.other_region,
            "segments": self.segments,
            "sweep": self.sweep,
            "mislabelled": [suspect._asdict() for suspect in self.suspects],
            "summary": self.summary,
            "advice": self.advice,
        }


def _regions(report: Report) -> Iterator[str]:
    if report.other_region:
        yield (
            f"Taught with another region: {counted(report.other_region, 'example')}, which may not "
            "match what is seen now. Teach those classes again, or go back to that region."
        )


def _gaps(report: Report) -> Iterator[str]:
    if len(report.classes) == 1:
        yield "Teach a second class, such as the empty scene, so that there is a choice to make."
    if lone := [label for label, takes in report.takes.items() if takes == 1]:
        yield f"Teach {_names(lone)} again, a little differently: a single take can't be tested."
    if few := [label for label, takes in report.takes.items() if 1 < takes < _ENOUGH_TAKES]:
        yield f"Add a third take of {_names(few)}: a test of two rests on just one."


def _suspects(report: Report) -> Iterator[str]:
    groups = defaultdict(list)
    for suspect in report.suspects:
        groups[suspect.label, suspect.looks_like].append(suspect)
    for (label, other), suspects in list(groups.items())[:_MOST_NAMED]:
        what = counted(len(suspects), "file" if report.on_files else "example")
        look = "looks" if len(suspects) == 1 else "look"
        yield f'{what} of "{label}" {look} much like "{other}"; check for a wrong label.'


def _mix_ups(report: Report) -> Iterator[str]:
    mistakes: Counter[tuple[str, ...]] = Counter()
    for label, answers in report.confusion.items():
        for answer, count in answers.items():
            if answer != label:
                mistakes[tuple(sorted((label, answer)))] += count
    tested = {label: answers.total() for label, answers in report.confusion.items()}
    for pair, count in mistakes.most_common(_MOST_NAMED):
        if count >= _MIXED_UP * (total := sum(tested.get(label, 0) for label in pair)):
            yield (
                f"{_names(pair)} were mixed up {counted(count, 'time')} in {total:,}. Teach more "
                "takes of both that bring out the difference."
            )


def _unknowns(report: Report) -> Iterator[str]:
    if strange := [
        label
        for label, answers in report.confusion.items()
        if report.unknown[label] > _OFTEN_UNKNOWN * answers.total()
    ]:
        yield f"{_names(strange)} often came out as unknown; teach more varied takes."
    for label, count in report.untaught.most_common(_MOST_NAMED):
        refused = report.unknown[label]
        remedy = " Teach it as a class of its own." if refused < _GOOD * count else ""
        yield f'"{label}" was never taught; {refused:,} of {count:,} came out as unknown.{remedy}'


def _segments(report: Report) -> Iterator[str]:
    """Only a gain well beyond chance, since the best of several settings always looks better."""
    if report.sweep:
        best = max(report.sweep, key=report.sweep.__getitem__)
        now, then = report.sweep[report.segments], report.sweep[best]
        trials = min(report.tested, sum(report.takes.values()) or report.tested)
        if then - now > max(0.02, 2 * math.sqrt(now * (1 - now) / trials)):
            yield f"Try --segments {best}: it got {then:.0%} right, against {now:.0%}."


def _caveats(report: Report) -> Iterator[str]:
    if report.split_takes:
        yield (
            f"Most of {_names(report.split_takes)} was taught at one go, so single files were left "
            "out. If they are near copies, the figure is too good; test on a folder of new ones."
        )
    if report.already_taught:
        yield f"Passed over {counted(report.already_taught, 'file')} that had been taught."


def _names(labels: Sequence[str]) -> str:
    *names, last = (f'"{label}"' for label in labels[: _MOST_NAMED + 1])
    if len(labels) > _MOST_NAMED + 1:
        last = f"{len(labels) - _MOST_NAMED:,} more"
    return f"{', '.join(names)} and {last}" if names else last
