"""The paper's rule: in each segment, the k nearest examples vote."""

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.rules.base import Arrays, Encoded, Floats, InstanceRule, RuleParams, Scores
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.layout import MAX_DISTANCE, ScanResult, levels

_SAMPLE_ROWS = 512
_FEW_COORDINATES = 32


class Vote(InstanceRule):
    version = 1

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        self._k = params.k
        self._origin = fitted["origin"]
        self._gain = fitted["gain"]

    @classmethod
    def fit(cls, params: RuleParams, training_set: TrainingSet) -> Arrays:
        """One step for all coordinates keeps distances true; each has its own origin."""
        training_set = training_set.narrowed(params.dimension)
        low, high = training_set.extremes()
        if params.dimension >= _FEW_COORDINATES:
            sample = training_set.sample(_SAMPLE_ROWS).vectors.astype(np.float64)
            middle, max_abs = _ordinary_range(sample)
            low, high = np.maximum(low, middle - max_abs), np.minimum(high, middle + max_abs)
        width = (high - low).max() or np.abs(high).max() or 1.0
        gain = 2 * levels(params.dimension) / width
        return {"origin": (low + high) / 2, "gain": np.array(gain)}

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        scanned = vectors[..., : len(self._origin)]
        return Encoded((scanned - self._origin) * self._gain, vectors[..., :0])

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        """Examples tied for the last votes share them, no class counting more than are left."""
        if self._k == 1:
            distances = found.distances[:, :, 0].T.copy()  # numpy is slow along a short axis
            classes = distances.shape[1]
            nearest = distances == distances.min(axis=1, keepdims=True)
            places, class_ids = np.divmod(np.flatnonzero(nearest), classes)
            votes = np.bincount(class_ids, 1 / np.bincount(places)[places], classes)
        else:
            by_segment = found.distances.transpose(1, 0, 2).reshape(found.rows.shape[1], -1)
            k = min(self._k, int(np.count_nonzero(by_segment[0] < MAX_DISTANCE)))
            last = np.partition(by_segment, k - 1)[:, [k - 1]]
            nearer = (found.distances < last).sum(axis=2)
            left = k - nearer.sum(axis=0)
            tied = np.minimum((found.distances == last).sum(axis=2), left)
            votes = nearer.sum(axis=1) + tied @ (left / tied.sum(axis=0))
        return Scores(votes / votes.sum(), familiarity=1.0)


def _ordinary_range(sample: Floats) -> tuple[Floats, float]:
    """How far from its median a value may lie. Rare spikes must not use up a byte's range."""
    middle = np.median(sample, axis=0)
    gaps = np.abs(sample - middle)
    if not gaps.any():
        return middle, np.inf
    max_abs = 32 * np.median(gaps[gaps > 0])
    max_abs = max(max_abs, 2 * np.quantile(gaps, 0.9, axis=1).max())  # a whole row is no spike
    if len(sample) >= 8:  # enough to tell a wide coordinate from a spike
        max_abs = max(max_abs, 4 * np.quantile(gaps, 0.75, axis=0).max())
    return middle, float(max_abs)
