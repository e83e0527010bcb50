"""Telling a take that was given the wrong label from examples that stand out in theirs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from teachbox.evaluation.results import Suspect
from teachbox.store import Store

# More than this share of a take must be suspect. A press shows one thing; files may not.
_SHARE_OF_PRESS, _SHARE_OF_FILES = 1 / 2, 3 / 4


def by_take(store: Store, suspects: Sequence[Suspect]) -> Iterator[tuple[Suspect, int]]:
    """Each with the examples that it stands for: 1, or all of a take, whose first suspect it is."""
    counts = Counter((each.take, each.label, each.looks_like) for each in suspects)

    @cache
    def size_if_wrong(take: str | None, label: str, looks_like: str) -> int:
        examples = store.examples(take, label=label) if take else []
        share = _SHARE_OF_FILES if len({each.burst for each in examples}) > 1 else _SHARE_OF_PRESS
        return len(examples) if counts[take, label, looks_like] > share * len(examples) else 0

    listed = set()
    for each in suspects:
        if (each.take, each.label) in listed:
            continue
        if size := size_if_wrong(each.take, each.label, each.looks_like):
            listed.add((each.take, each.label))
        yield each, size or 1
