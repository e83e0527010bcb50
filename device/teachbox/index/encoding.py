"""From examples to the rows that a scan reads, for a fit and for an incremental update alike."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.rules.base import CalibrationQueries, Rule
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.layout import Block, levels, pack, to_bytes, to_query
from teachbox.scan.scanning import scan


class OutOfRangeError(Exception):
    """New examples lie so far from the fitted ones that the fitted bytes can't tell them apart."""


def encode_tiles(
    rule: Rule,
    training_set: TrainingSet,
    class_stats: Vectors,
    dimension: int,
    on_aux_codes: Callable[[NDArray[np.int8]], None],
    *,
    check_range: bool = False,
) -> Iterator[NDArray[np.int8]]:
    """Encode, quantise and pack a batch at a time. `check_range` is for rows not in the fit."""

    def codes(limit: int) -> Iterator[NDArray[np.int8]]:
        for batch in training_set.batches():
            encoded = rule.encode_rows(batch, class_stats)
            if check_range and (np.abs(encoded.codes) > 1.25 * limit).mean(axis=1).max() > 0.1:
                raise OutOfRangeError
            on_aux_codes(to_bytes(encoded.aux_codes, 127))
            yield to_bytes(encoded.codes, limit)

    return pack(codes(levels(dimension)), len(training_set), dimension)


def describe_rows(training_set: TrainingSet) -> tuple[NDArray[Any], ...]:
    """The class ids, numbers and names of a `Block`."""
    numbers = np.array([entry.number for entry in training_set.entries], np.int64)
    names = np.array([(entry.id.encode(), entry.take.encode()) for entry in training_set.entries])
    entries = training_set.row_entries
    return training_set.row_classes.astype(np.int32), numbers[entries], names[entries]


def class_terms(
    rule: Rule,
    block: Block,
    class_stats: Vectors,
    queries: Vectors,
    query_numbers: NDArray[np.int64],
    bounds: NDArray[np.int64],
) -> Vectors:
    """Calibrate the classes in one block, on queries made from the examples with these numbers."""
    rows = np.isin(block.numbers, query_numbers)
    class_ids = dict(zip(block.numbers[rows].tolist(), block.class_ids[rows].tolist(), strict=True))
    classes = np.array([class_ids.get(number, -1) for number in query_numbers.tolist()])
    return rule.class_terms(
        class_stats,
        CalibrationQueries(queries, classes),
        lambda codes: scan([block], to_query(codes), bounds, len(class_stats)),
    )
