"""What the index needs from a decision rule."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.grid import Grid
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.prediction import Area
from teachbox.core.tuning import Tuning
from teachbox.rules.training_set import Batch, Indices, Reader, TrainingSet
from teachbox.scan.layout import ScanResult

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Scan: TypeAlias = Callable[[Floats], ScanResult]


def _no_vectors(numbers: Iterable[int]) -> Vectors:
    raise LookupError("A rule that only encodes has no examples to read.")


@dataclass(frozen=True, slots=True)
class RuleParams:
    """`fit`, `class_stats` and `encode_rows` may depend on the model and the tuning only."""

    model: ModelIdentity
    tuning: Tuning
    segments: int
    k: int
    sensitivity: float  # from 0 to 1; the higher, the less is unknown
    patch_grids: tuple[Grid, ...] = ()  # the shapes of the model's last taps
    read: Reader = _no_vectors  # of the examples that the rule answers from

    @property
    def dimension(self) -> int:
        """How many of a vector's values are scanned: all but its patches."""
        return self.model.dimension - sum(grid.size for grid in self.patch_grids)


class Encoded(NamedTuple):
    """Floats in byte steps, which the index rounds and clips."""

    codes: Floats  # what the kernel compares: within ±levels(d), or twice that for a query
    aux_codes: Floats  # anything else, within ±127 for a row; see Block


class CalibrationQueries(NamedTuple):
    """Some examples of the fitted store, as they were seen, encoded as queries."""

    codes: Floats
    classes: Indices  # among those being calibrated, or -1


class Scores(NamedTuple):
    scores: Floats  # [class], adding up to 1
    familiarity: float  # as in Prediction
    area: Area | None = None  # in fractions of the picture that was embedded
    nearest_rows: Mapping[
        int, NDArray[np.int32]
    ] = {}  # by class, if patches and not the scan chose
    salience: Vectors | None = None  # as in Prediction


class Rule(Protocol):
    """Immutable. Until the next refit, it also encodes the examples that are added."""

    version: int  # raise it when saved arrays change meaning; old files are rebuilt

    def __init__(self, params: RuleParams, fitted: Arrays) -> None: ...

    @classmethod
    def fit(cls, params: RuleParams, training_set: TrainingSet) -> Arrays:
        """Everything that is learned from the store as a whole."""

    def class_stats(self, training_set: TrainingSet) -> Vectors:
        """[class, any width]: what is learned of each class from its own examples."""

    def encode_rows(self, batch: Batch, class_stats: Vectors) -> Encoded:
        """Rows to store. `batch.classes` indexes `class_stats`."""

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        """One query, or a row for each of many."""

    def class_terms(self, class_stats: Vectors, queries: CalibrationQueries, scan: Scan) -> Vectors:
        """[class, a few]: the terms that `score` needs. `scan` searches just these classes."""

    def class_means(self, class_stats: Vectors) -> tuple[Vectors, Vectors] | None:
        """Their codes, and what to add to a squared distance from each to rank the classes.

        With them, `score` may get only a shortlist of classes. None if it must see them all.
        """
        return None

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores: ...


class InstanceRule(Rule):
    """A base for rules that learn nothing per class, and encode examples as they do queries."""

    def class_stats(self, training_set: TrainingSet) -> Vectors:
        return np.empty((len(training_set.labels), 0), np.float32)

    def encode_rows(self, batch: Batch, class_stats: Vectors) -> Encoded:
        return self.encode_query(batch.vectors)

    def class_terms(self, class_stats: Vectors, queries: CalibrationQueries, scan: Scan) -> Vectors:
        return class_stats
