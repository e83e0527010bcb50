"""The learned rule for pictures, in stages whose cost does not grow with the store.

1. The scan of whole pictures picks a few candidate classes, and each one's nearest examples.
2. Evidence is gathered for each candidate: from the whole picture, then from each grid of patches.
3. The combiner turns the evidence into scores, and decides on unknown.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector, Vectors, unit_length
from teachbox.core.grid import Grid
from teachbox.core.prediction import Area
from teachbox.rules.base import Arrays, Encoded, Floats, RuleParams, Scores
from teachbox.rules.learned import patch_evidence, whole_evidence
from teachbox.rules.learned.area import area_of, box_around_peak
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.combiner import all_scores, load_combiner
from teachbox.rules.learned.discriminant import Discriminant
from teachbox.rules.learned.row_cache import Codes, RowCache
from teachbox.rules.training_set import Indices
from teachbox.scan.layout import UNIT, ScanResult, to_bytes

CANDIDATES = 6  # classes
_POLLED = 16  # segments, evenly spread, whose nearest rows are considered
_CELL_OFFSET = 4.0  # times the noise's deviation


class Match(NamedTuple):
    """What one grid's patches found, as [candidate, patch]."""

    grid: Grid
    salience: Vectors
    nearest: Indices  # among the candidate's examples


class Evidence(NamedTuple):
    log_odds: Floats  # [class], from the scan alone
    candidates: Indices
    rows: NDArray[np.int32]  # [candidate, example], nearest first
    values: Vectors  # [candidate, field]: those of the whole picture, then each grid's
    matches: list[Match]


class Pictures(Discriminant):
    """Aux codes are the global embedding, and a query's go on with each grid.

    Class terms are as in `_describe`. Examples' grids stay in the catalogue until they are needed.
    """

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        super().__init__(params, fitted)
        self.grids = list(params.patch_grids)
        if cells := params.tuning.cells:
            count = (params.dimension - self._features.cells_start) // cells.depth
            rows = max(n for n in range(1, math.isqrt(count) + 1) if count % n == 0)
            self.grids.insert(0, Grid(cells.depth + 1, rows, count // rows))
        self._examples = RowCache(params.read)

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        codes, embedding = super().encode_query(vectors)
        if vectors.ndim > 1:  # for calibration, which takes the width of a row's aux codes from it
            return Encoded(codes, embedding)
        return Encoded(codes, np.concatenate([embedding, self._grid_codes(vectors)]))

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        combiner, grids = load_combiner(self._params.tuning.combiner, len(self.grids))
        evidence = self.evidence(query, found, terms, grids)
        logits = combiner.logits(evidence.values)
        familiarity = combiner.margin(logits) / float(combiner.usual_margin) + self._leeway
        scores = all_scores(evidence.log_odds, evidence.candidates, logits)
        if not evidence.matches:
            return Scores(scores, familiarity)
        return Scores(scores, familiarity, *_locate(evidence, int(logits.argmax())))

    def evidence(self, query: Encoded, found: ScanResult, terms: Vectors, grids: int) -> Evidence:
        """From the whole picture, and the first so many grids."""
        log_odds, distances = self._log_odds(found, terms)
        candidates = np.argsort(-log_odds, kind="stable")[:CANDIDATES]
        polled = found.rows[candidates, :: -(-found.rows.shape[1] // _POLLED)]
        codes, start = to_bytes(query.aux_codes, UNIT), self._features.cells_start
        embeddings = found.gather("aux_codes", polled)
        store = found.classes, self._within, self._between, self._temperature
        whole, rows = whole_evidence.whole_evidence(
            codes[:start],
            embeddings,
            polled,
            log_odds[candidates],
            distances[candidates] / self._scale**2,
            terms[candidates].reshape(len(candidates), 4),
            whole_evidence.StoreFigures(*map(float, store)),
        )
        values, matches, codes, start = [whole], [], codes[start:], 0
        theirs = self._examples.gather(found, rows.ravel(), self._grid_codes) if grids else codes
        for grid in self.grids[:grids]:
            part, shape = slice(start, start := start + grid.size), (grid.depth, grid.patches)
            examples = np.ascontiguousarray(theirs[:, part]).reshape(*rows.shape, *shape)
            own, salience, nearest = patch_evidence.patch_evidence(
                codes[part].reshape(shape), examples, grid.columns
            )
            values.append(own)
            matches.append(Match(grid, salience, nearest))
        return Evidence(log_odds, candidates, rows, np.concatenate(values, axis=1), matches)

    def _aux_codes(self, rows: Vectors, vectors: Vector | Vectors, means: Vectors) -> Vectors:
        return self._embedding_codes(rows)

    def _grid_codes(self, vectors: Vector | Vectors) -> Codes:
        dimension = self._params.dimension
        parts = [vectors[..., dimension : self._params.model.dimension]]
        if cells := self._params.tuning.cells:
            # One more, constant coordinate lets a unit vector keep what a cell's length says.
            given = vectors[..., self._features.cells_start : dimension]
            given = given.reshape(*given.shape[:-1], -1, cells.depth)
            lifted = np.empty((*given.shape[:-1], cells.depth + 1), np.float32)
            lifted[..., :-1], lifted[..., -1] = given, _CELL_OFFSET * cells.noise**0.5
            parts.insert(0, unit_length(lifted).swapaxes(-1, -2).reshape(*vectors.shape[:-1], -1))
        return to_bytes(UNIT * np.concatenate(parts, axis=-1), UNIT)

    def _describe(self, stats: ClassStats) -> tuple[float, ...]:
        return stats.count, stats.usual_similarity or 0.0, float(stats.mean @ stats.mean)


def _locate(evidence: Evidence, best: int) -> tuple[Area, dict[int, NDArray[np.int32]], Vectors]:
    """Where the best class stands out, and each candidate's nearest row for each patch there."""
    grid, salience, nearest = max(evidence.matches, key=lambda match: match.grid.patches)
    own = salience[best].reshape(grid[1:])
    left, top, right, bottom = box = box_around_peak(own)
    inside = nearest.reshape(-1, grid.rows, grid.columns)[:, top:bottom, left:right]
    rows = evidence.rows[np.arange(len(inside))[:, None], inside.reshape(len(inside), -1)]
    area = area_of(box, grid.rows, grid.columns)
    return area, dict(zip(evidence.candidates.tolist(), rows, strict=True)), own
