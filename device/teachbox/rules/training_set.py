"""A set of examples in an order that depends only on their content, read in bounded pieces."""

from collections import defaultdict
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

_BATCH_ROWS = 128


class Batch(NamedTuple):
    """Rows in the training set's order: one for each example, and one for each augmented view."""

    vectors: Vectors
    classes: Indices
    bursts: Indices  # numbered through the whole training set
    views: Indices  # 0 for an example as it was seen, then its augmented views


class TrainingSet:
    """Class by class, burst by burst. Ids, labels and the order of teaching play no part."""

    def __init__(self, entries: Iterable[Entry], read: Reader) -> None:
        self._read = read
        grouped: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in sorted(entries, key=lambda entry: entry.checksum):
            grouped[entry.label][entry.burst].append(entry)
        ordered = {
            label: sorted(bursts.values(), key=_content) for label, bursts in grouped.items()
        }
        self.labels = sorted(ordered, key=lambda label: (_content(ordered[label][0]), label))
        bursts = [burst for label in self.labels for burst in ordered[label]]
        self.entries = [entry for burst in bursts for entry in burst]

        self.class_bursts: Indices = np.array([len(ordered[label]) for label in self.labels])
        self._burst_of = _spread([len(burst) for burst in bursts])  # by entry
        self._class_of = _spread(self.class_bursts)[self._burst_of]
        self._views: Indices = np.array([entry.views for entry in self.entries])
        self.row_entries = _spread(self._views)
        self.row_classes: Indices = self._class_of[self.row_entries]

    def __len__(self) -> int:
        return len(self.row_entries)

    def narrowed(self, width: int) -> "TrainingSet":
        """The same examples with only their first values, which take less memory."""

        def read(numbers: Iterable[int]) -> Vectors:
            wanted = list(numbers)
            pieces = (wanted[at : at + _BATCH_ROWS] for at in range(0, len(wanted), _BATCH_ROWS))
            return np.concatenate([self._read(piece)[:, :width].copy() for piece in pieces])

        narrowed = copy(self)
        narrowed._read = read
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
        rows = entries.repeat(views)
        vectors = self._read(self.entries[entry].number for entry in entries)
        return Batch(vectors, self._class_of[rows], self._burst_of[rows], _ranks(views))


def _content(burst: list[Entry]) -> list[int]:
    return [entry.checksum for entry in burst]


def _spread(sizes: Any) -> Indices:
    """[2, 3] gives [0, 0, 1, 1, 1]."""
    return np.arange(len(sizes)).repeat(sizes)


def _ranks(sizes: Indices) -> Indices:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    ranks: Indices = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    return ranks
