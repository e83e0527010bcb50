"""Bringing a classifier up to date without a refit, at a cost that follows the edit's size."""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.index.classifier import Classifier
from teachbox.index.encoding import class_terms, describe_rows, encode_tiles
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.centroids import cluster
from teachbox.scan.layout import DELETED, Block
from teachbox.store.snapshot import Entry, Snapshot
from teachbox.util.blas import one_blas_thread

_SMALL_CLASS = 512  # rows; a few more or fewer hardly change a larger class's stats or terms
_MAX_REENCODED_ROWS = 2048  # rows; an edit across many small classes must not cost a whole refit
_MAX_DELTA_ROWS = 4096  # they stay in memory, and sync can bring them faster than refits end
_BULK = 16  # examples in one change; a press gives fewer, and is never postponed


@one_blas_thread
def apply_changes(old: Classifier, snapshot: Snapshot) -> Classifier:
    """A small class that was touched is encoded afresh; a large one just gains and loses rows."""
    since = old.change.sequence
    arrivals, postponed = _arrivals(old, snapshot)
    old, arrivals, renamed = _renamed(old, arrivals)
    touched = np.array([n for n in snapshot.touched(since) if n not in renamed], np.int64)
    sizes = old.sizes.copy()
    blocks = []
    for block in old.blocks:
        if len(touched) and touched.min() <= block.numbers.max():
            gone = np.isin(block.numbers, touched) & (block.class_ids != DELETED)
            sizes -= np.bincount(block.class_ids[gone], minlength=len(sizes))
            block = replace(block, class_ids=np.where(gone, np.int32(DELETED), block.class_ids))
        blocks.append(block)
    edited = int((old.sizes - sizes).sum()) + sum(entry.views for entry in arrivals)

    changed = {entry.label for entry in arrivals}
    changed.update(old.labels[i] for i in np.flatnonzero(sizes != old.sizes).tolist())
    small = [
        i for i, label in enumerate(old.labels) if label in changed and sizes[i] <= _SMALL_CLASS
    ]
    if sizes[small].sum() > _MAX_REENCODED_ROWS:
        small = [i for i in small if not sizes[i]]
    kept = np.delete(np.arange(len(sizes)), small).tolist()
    centroids = old.centroids
    if len(kept) < len(old.labels):
        renumbered = np.full(len(old.labels) + 1, DELETED, np.int32)  # index -1 maps DELETED too
        renumbered[kept] = range(len(kept))
        blocks = [replace(block, class_ids=renumbered.take(block.class_ids)) for block in blocks]
        centroids = centroids and centroids.renumbered(renumbered)
    new = replace(
        old,
        change=snapshot.change,
        blocks=[block for block in blocks if block.class_ids.max() != DELETED],
        labels=[old.labels[i] for i in kept],
        class_stats=[old.class_stats[i] for i in kept],
        terms=old.terms[kept],
        centroids=centroids,
        sizes=sizes[kept],
        edited=old.edited + edited + postponed,
        postponed=old.postponed + postponed,
    )

    afresh = changed.difference(new.labels)
    entries = [entry for entry in arrivals if entry.label not in afresh]
    entries += [entry for label in afresh for entry in snapshot.members(label)]
    return _extended(new, TrainingSet(entries, snapshot.vectors)) if entries else new


def _arrivals(old: Classifier, snapshot: Snapshot) -> tuple[list[Entry], int]:
    """Those to encode now, and how many rows are left for a refit."""
    since = old.change.sequence
    rows = snapshot.count_vectors(since=since, up_to=sys.maxsize)
    if old.edited + rows <= _MAX_DELTA_ROWS:
        return list(snapshot.entries(since)), 0
    newest = max(int(block.numbers.max()) for block in old.blocks)
    arrivals = list(snapshot.entries_without_bulk(since, after=newest, bulk=_BULK))
    return arrivals, rows - sum(entry.views for entry in arrivals)


def _renamed(old: Classifier, arrivals: list[Entry]) -> tuple[Classifier, list[Entry], set[int]]:
    """A class that merely has a new name keeps its rows.

    Returns the arrivals that remain, and the numbers of those that don't.
    """
    labels, renamed, known = list(old.labels), set[int](), set(old.labels)
    newcomers = defaultdict(list)
    for entry in arrivals:
        if entry.label not in known:
            newcomers[entry.label].append(entry)
    for label, entries in newcomers.items():
        if (rows := sum(entry.views for entry in entries)) > _SMALL_CLASS and rows in old.sizes:
            numbers = [entry.number for entry in entries]
            ids = np.concatenate([b.class_ids[np.isin(b.numbers, numbers)] for b in old.blocks])
            ids = ids[ids != DELETED]
            if len(ids) == rows == old.sizes[ids[0]] and (ids == ids[0]).all():
                labels[ids[0]] = label
                renamed.update(numbers)
    remaining = [entry for entry in arrivals if entry.number not in renamed]
    return replace(old, labels=labels), remaining, renamed


def _extended(old: Classifier, training_set: TrainingSet) -> Classifier:
    """Add one delta block. Classes that are already there keep their stats and terms."""
    ids = {label: i for i, label in enumerate(old.labels)}
    fresh = [i for i, label in enumerate(training_set.labels) if label not in ids]
    class_stats = old.rule.class_stats(training_set)
    for i, label in enumerate(training_set.labels):
        if label in ids:
            class_stats[i] = old.class_stats[ids[label]]
        else:
            ids[label] = len(ids)
    block = _encoded(old, training_set, class_stats)
    terms, centroids = old.terms, old.centroids
    if fresh:
        queries = old.calibration_queries, old.calibration_numbers
        own = class_terms(old.rule, block, class_stats, *queries, old.bounds)
        terms = np.concatenate([terms, own[fresh]])
    new_ids = np.array([ids[label] for label in training_set.labels], np.int32)
    if centroids and (means := old.rule.class_means(class_stats)):
        added = cluster(block, *means, old.calibration_queries)
        centroids = centroids.joined(added.renumbered(new_ids))
    class_ids = new_ids[block.class_ids]
    sizes = np.bincount(class_ids, minlength=len(ids))
    sizes[: len(old.sizes)] += old.sizes
    return replace(
        old,
        blocks=[*old.blocks, replace(block, class_ids=class_ids)],
        labels=list(ids),
        class_stats=[*old.class_stats, *class_stats[fresh]],
        terms=terms,
        centroids=centroids,
        sizes=sizes,
    )


def _encoded(old: Classifier, training_set: TrainingSet, class_stats: Vectors) -> Block:
    aux_codes: list[NDArray[np.int8]] = []
    tiles = encode_tiles(
        old.rule, training_set, class_stats, int(old.bounds[-1]), aux_codes.append, check_range=True
    )
    packed = np.stack(list(tiles))
    return Block(packed, np.concatenate(aux_codes), *describe_rows(training_set))
