"""Comparing a store's answers with those that a scan of every class gives."""

from dataclasses import replace


def agreement(box, vectors):
    """The per cent with the same `best` and `label`."""
    classifier = box.index._classifier()
    assert classifier.centroids, "this store is always scanned whole"
    full = replace(classifier, centroids=None)
    pairs = ((classifier.classify(vector), full.classify(vector)) for vector in vectors)
    return 100 * sum((a.best, a.label) == (b.best, b.label) for a, b in pairs) / len(vectors)
