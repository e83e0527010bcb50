"""Picking the examples that are worth a test for a wrong label, for far less than a test."""

from collections.abc import Sequence

import numpy as np

from teachbox.index.classifier import Classifier
from teachbox.rules.training_set import Reader
from teachbox.store.snapshot import Entry
from teachbox.util.blas import one_blas_thread

_MOST = 200
_BATCH = 64


@one_blas_thread
def misplaced(classifier: Classifier, entries: Sequence[Entry], read: Reader) -> list[Entry] | None:
    """Those that lie nearer to another class's mean, worst first. None if the rule has no means."""
    rule, ids = classifier.rule, {label: i for i, label in enumerate(classifier.labels)}
    if not (ranking := rule.class_means(np.array(classifier.class_stats))):
        return None
    means, biases = ranking
    offsets, gaps = np.square(means).sum(axis=1) + biases, []
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        views = np.array([entry.views for entry in batch])
        vectors = read(entry.number for entry in batch)[views.cumsum() - views]
        costs = offsets - 2 * rule.encode_query(vectors).codes @ means.T
        own = costs[np.arange(len(batch)), [ids[entry.label] for entry in batch]]
        gaps += (own - costs.min(axis=1)).tolist()
    return [entries[i] for i in np.argsort(gaps)[::-1][:_MOST].tolist() if gaps[i] > 0]
