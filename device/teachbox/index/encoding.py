"""From examples to the rows that a scan reads, for a fit and for an incremental update alike."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.rules.base import CalibrationQueries, Rule
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.layout import BAND, Block, levels, pack, to_bytes, to_query
from teachbox.scan.scanning import scan
from teachbox.util.pages import unmap_pages

_CALIBRATED_BYTES = 4 << 20  # of tiles at a time, which then stay in the processor's cache


class OutOfRangeError(Exception):
    """New examples lie so far from the fitted ones that the fitted bytes can't tell them apart."""


def encode_tiles(
    rule: Rule,
    training_set: TrainingSet,
    class_stats: Vectors,
    dimension: int,
    on_aux_codes: Callable[[NDArray[np.int8]], None],
    *,
    band: int = BAND,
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

    return pack(codes(levels(dimension)), len(training_set), dimension, band)


def describe_rows(
    training_set: TrainingSet,
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.bytes_], NDArray[np.uint16]]:
    """The class ids, numbers, names and views of a `Block`."""
    entries, owners = training_set.entries, training_set.row_entries
    names = np.stack([entries["id"], entries["take"]], axis=1)[owners]
    views = np.arange(len(owners)) - np.searchsorted(owners, owners), entries["views"][owners]
    return (
        training_set.row_classes.astype(np.int32),
        entries["number"][owners],
        names,
        np.stack(views, axis=1).astype(np.uint16),
    )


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
    rows_at_once = max(_CALIBRATED_BYTES // int(bounds[-1]), 4 * block.band)
    turns = np.bincount(block.class_ids).cumsum() // rows_at_once

    def calibrate(group: NDArray[np.intp]) -> Vectors:
        own = CalibrationQueries(queries, np.where(np.isin(classes, group), classes - group[0], -1))
        terms = rule.class_terms(
            class_stats[group],
            own,
            lambda codes: scan([block], to_query(codes), bounds, len(class_stats), only=group),
        )
        unmap_pages(block.tiles)
        return terms

    return np.concatenate([calibrate(np.flatnonzero(turns == turn)) for turn in np.unique(turns)])
