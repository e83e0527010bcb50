"""What the whole picture says of each candidate class. These are numba kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachbox.rules.base import Floats
from teachbox.util.jit import compiled

EXAMPLES = 2  # of each candidate, whose patches are compared


class Whole(NamedTuple):
    """Similarities are cosines, given as −log(1 − cosine).

    Their differences then compare distances by ratio, which holds from one network to another.
    What the store can't tell yet is 0.
    """

    log_odds: float  # from the scan, against the best class
    closeness: float  # −log of the scan's whitened distance
    similarity: float  # to the nearest example
    mean_similarity: float  # to the examples that won a segment
    rival_similarity: float  # of the nearest example to that of the query's other nearest class
    crowding: float  # its greatest similarity to that of any other class
    # Of the class:
    observations: float  # log
    usual_similarity: float  # of each observation to its nearest other one
    compactness: float  # the mean similarity of two examples
    # Of the store:
    classes: float  # log
    within_classes: float
    between_classes: float
    temperature: float  # log


class StoreFigures(NamedTuple):
    classes: float
    within_classes: float
    between_classes: float
    temperature: float


FIELDS = Whole._fields
_WIDTH = len(FIELDS)


@compiled
def whole_evidence(
    query: NDArray[np.int8],
    embeddings: NDArray[np.int8],  # [class, segment, coordinate]: of each segment's nearest row
    rows: NDArray[np.int32],  # [class, segment]: those rows
    log_odds: Floats,
    distances: Floats,
    terms: NDArray[np.float32],  # [class]: bias, observations, usual similarity, compactness
    store: StoreFigures,
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """The evidence as [class, field], and each class's nearest rows, repeated if it has too few."""
    classes, segments = rows.shape
    cosines, nearest = np.empty((classes, segments)), np.empty((classes, EXAMPLES), np.int64)
    chosen = np.empty((classes, EXAMPLES), np.int32)
    for own in range(classes):
        for segment in range(segments):
            cosines[own, segment] = _cosine(query, embeddings[own, segment])
        left = cosines[own].copy()
        for rank in range(EXAMPLES):
            best = left.argmax()
            nearest[own, rank] = best if left[best] > -2 else nearest[own, 0]
            chosen[own, rank] = rows[own, nearest[own, rank]]
            for segment in range(segments):
                left[segment] = -2 if rows[own, segment] == rows[own, best] else left[segment]

    evidence = np.empty((classes, _WIDTH), np.float32)
    for own in range(classes):
        rival, to_rival, crowding = -2.0, 0.0, 0.0
        for other in range(classes):
            if other != own:
                theirs = nearest[other, 0]
                between = _cosine(embeddings[own, nearest[own, 0]], embeddings[other, theirs])
                crowding = max(crowding, between)
                if cosines[other, theirs] > rival:
                    rival, to_rival = cosines[other, theirs], between
        whole = Whole(
            log_odds=max(log_odds[own], -20.0),
            closeness=-np.log(distances[own] + 0.003),
            similarity=_stretched(cosines[own, nearest[own, 0]]),
            mean_similarity=_stretched(cosines[own].sum() / segments),
            rival_similarity=_stretched(to_rival),
            crowding=_stretched(crowding),
            observations=np.log(np.float64(terms[own, 1])),
            usual_similarity=_stretched(np.float64(terms[own, 2])),
            compactness=_stretched(np.float64(terms[own, 3])),
            classes=np.log(store.classes),
            within_classes=_stretched(store.within_classes),
            between_classes=_stretched(store.between_classes),
            temperature=np.log(store.temperature),
        )
        for field, value in enumerate(whole):
            evidence[own, field] = value
    return evidence, chosen


@compiled
def _cosine(one: NDArray[np.int8], other: NDArray[np.int8]) -> float:
    product = first = second = np.float32(1e-9)
    for at in range(len(one)):
        a, b = np.float32(one[at]), np.float32(other[at])
        product, first, second = product + a * b, first + a * a, second + b * b
    return float(np.float64(product) / np.sqrt(np.float64(first) * second))


@compiled
def _stretched(cosine: float) -> float:
    """NaN is what the store can't tell."""
    return float(-np.log(1.01 - cosine)) if cosine <= 1.005 else 0.0
