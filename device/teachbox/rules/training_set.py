"""A set of examples in an order that depends only on their content, read in bounded pieces."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.store.snapshot import Entry

Indices: TypeAlias = NDArray[np.intp]
Reader: TypeAlias = Callable[[Iterable[int]], Vectors]  # as Snapshot.vectors

_BATCH_ROWS = 64
# As Python objects, 100,000 entries would take five times the memory.
_COLUMNS = list(zip(Entry._fields, ("i8", "S32", "i4", "S32", "S32", "i8", "i8"), strict=True))


class Batch(NamedTuple):
    """Rows in the training set's order: one for each example, and one for each augmented view."""

    vectors: Vectors
    classes: Indices
    bursts: Indices  # numbered through the whole training set
    views: Indices  # 0 for an example as it was seen, then its augmented views


class TrainingSet:
    """Class by class, burst by burst. Ids, labels and the order of teaching play no part."""

    def __init__(self, entries: Iterable[Entry], read: Reader) -> None:
        self.reader = read
        self._width: int | None = None
        numbering: dict[str, int] = {}
        rows = ((*e[:2], numbering.setdefault(e.label, len(numbering)), *e[3:]) for e in entries)
        table, labels = np.fromiter(rows, _COLUMNS), list(numbering)
        order, bursts = _content_order(table, labels)
        self.entries = table[order]  # with the fields of Entry

        self._burst_of = _run_numbers(bursts)  # by entry
        self._class_of = _run_numbers(self.entries["label"])
        self.labels = [labels[i] for i in self.entries["label"][_starts(self._class_of)].tolist()]
        self.class_bursts: Indices = np.bincount(self._class_of[_starts(self._burst_of)])
        self._views: Indices = self.entries["views"]
        self.row_entries = _spread(self._views)
        self.row_classes: Indices = self._class_of[self.row_entries]

    def __len__(self) -> int:
        return len(self.row_entries)

    def narrowed(self, width: int) -> "TrainingSet":
        """The same examples with only their first values, which take less memory."""
        narrowed = copy(self)
        narrowed._width = width
        return narrowed

    def batches(self) -> Iterator[Batch]:
        """Every row. An example is never split between batches, but a burst may be."""
        cuts = [*np.unique(self.row_entries[::_BATCH_ROWS]), len(self.entries)]
        for start, stop in pairwise(cuts):
            yield self.read(np.arange(start, stop))

    def extremes(self) -> NDArray[np.float64]:
        """The lowest and the highest value of each coordinate."""
        ends = [(rows.min(axis=0), rows.max(axis=0)) for rows, *_ in self.batches()]
        return np.array([np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))], np.float64)

    def sample(self, rows: int) -> Batch:
        """Whole bursts, from each class in turn, up to about that many rows."""
        turn = np.argsort(_ranks(self.class_bursts)[self._burst_of], kind="stable")
        enough = np.searchsorted(self._views[turn].cumsum(), rows) + 1
        return self.read(np.sort(turn[:enough]))

    def spread_out(self, count: int) -> Indices:
        """Entries from as many classes, and then as many bursts, as there is room for."""
        in_class = _ranks(self.class_bursts)[self._burst_of]
        in_burst = _ranks(np.bincount(self._burst_of))
        in_turn = np.lexsort((in_class, in_burst, self._class_of))
        turn = np.argsort(_ranks(np.bincount(self._class_of)), kind="stable")
        return np.sort(in_turn[turn[:count]])

    def spread_out_by_class(self, count: int) -> Iterator[Indices]:
        """Each class's entries, or so many of them, from as many bursts as there is room for."""
        in_burst = _ranks(np.bincount(self._burst_of))
        for own in np.split(np.arange(len(in_burst)), np.bincount(self._class_of).cumsum()[:-1]):
            yield np.sort(own[np.argsort(in_burst[own], kind="stable")[:count]])

    def read(self, entries: Indices) -> Batch:
        views = self._views[entries]
        rows, numbers = entries.repeat(views), self.entries["number"][entries].tolist()
        filled = 0
        for start in range(0, len(numbers), _BATCH_ROWS):
            piece = self.reader(numbers[start : start + _BATCH_ROWS])[:, : self._width]
            if not start:
                vectors = np.empty((len(rows), piece.shape[1]), piece.dtype)
            vectors[filled : (filled := filled + len(piece))] = piece
        return Batch(vectors, self._class_of[rows], self._burst_of[rows], _ranks(views))


def _content_order(table: NDArray[np.void], labels: list[str]) -> tuple[Indices, Indices]:
    """The entries' order, and then a number for each one's burst.

    Examples go by checksum, bursts by their least checksum and their sum, and classes by their
    first burst.
    """
    order = np.lexsort((table["checksum"], table["burst"], table["label"]))
    checksums, classes = table["checksum"][order], table["label"][order]
    starts = np.union1d(_starts(classes), _starts(table["burst"][order]))
    keys = np.array([checksums[starts], np.add.reduceat(checksums, starts)])
    ranked = np.lexsort((*keys[::-1], classes[starts]))
    firsts = keys.T[ranked[_starts(classes[starts])]].tolist()
    class_ranks = np.argsort(sorted(range(len(labels)), key=lambda i: (firsts[i], labels[i])))
    bursts = np.argsort(ranked).repeat(np.diff(starts, append=len(order)))
    final = np.lexsort((bursts, class_ranks[classes]))
    return order[final], bursts[final]


def _starts(values: NDArray[Any]) -> Indices:
    """[7, 7, 4, 4, 4] gives [0, 2]."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])


def _run_numbers(values: NDArray[Any]) -> Indices:
    """[7, 7, 4, 4, 4] gives [0, 0, 1, 1, 1]."""
    return _spread(np.diff(_starts(values), append=len(values)))


def _spread(sizes: Any) -> Indices:
    """[2, 3] gives [0, 0, 1, 1, 1]."""
    return np.arange(len(sizes)).repeat(sizes)


def _ranks(sizes: Indices) -> Indices:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    ranks: Indices = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    return ranks
