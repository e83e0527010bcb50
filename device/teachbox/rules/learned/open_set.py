"""How like its class a query must be, to be one of the things that were taught.

A likeness that the store can't tell yet is NaN.
"""

from collections.abc import Sequence
from math import isnan, nan

import numpy as np

from teachbox.core.arrays import Vectors
from teachbox.core.tuning import Tuning
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.training_set import Indices

_MEASURED_ROWS = 256
_TRUST = 3  # with so many more observations, a class's own likeness counts as much as the store's
_OVER_RIVALS = 1.17  # times the likeness between classes, for a class that was seen once
_SCENE_MARGIN, _SCENE_CEILING = 0.2, 0.68

# For models whose manifest says nothing.
_NARROWEST, _WIDEST = 0.05, 0.22  # margins
_LONE_FLOOR = 0.25
_COPY_SHARE = 0.2  # of the unlikeness between classes
_LONE_COPY = 0.98
_LONE_USUAL = 0.65


def other_class_similarity(patterns: Vectors, classes: Indices) -> float:
    """How like the nearest row of another class a row usually is."""
    if classes[0] == classes[-1]:
        return nan
    some = slice(None, None, -(-len(patterns) // _MEASURED_ROWS))
    similarity = patterns[some] @ patterns.T
    nearest = similarity.max(axis=1, where=classes[some, None] != classes, initial=-1)
    return float(np.median(nearest))


def within_class_similarity(stats: Sequence[ClassStats]) -> float:
    """How like each other the observations of a class usually are."""
    known = [each.usual_similarity for each in stats if each.usual_similarity is not None]
    return float(np.median(known)) if known else nan


def copy_likeness(other_classes: float, tuning: Tuning) -> float:
    if tuning.copy_likeness is not None:
        return tuning.copy_likeness
    return _LONE_COPY if isnan(other_classes) else 1 - _COPY_SHARE * (1 - other_classes)


def limit_and_margin(
    stats: ClassStats, tuning: Tuning, within_classes: float, between_classes: float
) -> tuple[float, float]:
    """A class's least likeness, and how far above that its own members are expected."""
    floor, ceiling = tuning.unknown_floor, tuning.unknown_ceiling
    if (usual := stats.usual_similarity) is None:
        # It has been seen once, so the store stands in. A class is as like itself as a rival is.
        usual = next(
            value for value in (within_classes, between_classes, _LONE_USUAL) if not isnan(value)
        )
        floor = _LONE_FLOOR if floor is None else floor
    elif not isnan(within_classes):
        usual += (within_classes - usual) * _TRUST / (_TRUST + stats.count - 1)

    # Several classes give a stranger several chances, so each must be stricter.
    room = min((1 - usual) / 2, usual / (2 if isnan(between_classes) else 3))
    margin = tuning.unknown_margin or min(max(room, _NARROWEST), _WIDEST)
    limit = usual - margin
    if ceiling is not None:
        # Things on one table are all fairly alike, so a query must also beat the rivals' likeness.
        if stats.usual_similarity is None and not isnan(between_classes):
            limit = max(limit, between_classes * _OVER_RIVALS)
        limit = min(limit, ceiling)
    if floor is not None:
        limit = max(limit, floor)
    return limit, max(margin, usual - limit)


def scene_familiarity(similarity: float, between_classes: float) -> float:
    """A known scene in light that can be judged is nearly as like a state as the states are."""
    limit = np.fmin(between_classes - _SCENE_MARGIN, _SCENE_CEILING)
    return float(similarity - limit) / _SCENE_MARGIN
