"""The learned rule for vectors, and for sound without moments: unknown is a limit on similarity."""

from math import isnan

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.rules.base import Encoded, Scores
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.discriminant import Discriminant
from teachbox.rules.learned.whitening import squared_lengths
from teachbox.scan.layout import ScanResult

_MEAN_SHRINKAGE = 0.5  # of the way from an example to its class mean
_PRIOR_OBSERVATIONS = 3  # with so many more, a class's own similarity counts as much as the store's
_MAX_COMPARED = 20  # rows

# For models whose manifest says nothing.
_NARROWEST, _WIDEST = 0.05, 0.22  # margins
_LONE_FLOOR, _LONE_USUAL = 0.25, 0.65


class Threshold(Discriminant):
    """Aux codes are the global embedding. Class terms are the bias, the limit and the margin."""

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        log_odds, _ = self._log_odds(found, terms)
        best = int(log_odds.argmax())
        rows = found.rows[best]
        if len(rows) > _MAX_COMPARED:
            distinct, wins = np.unique(rows, return_counts=True)
            rows = distinct[np.argsort(-wins, kind="stable")[:_MAX_COMPARED]]
        gaps = found.gather("aux_codes", rows) - query.aux_codes
        similarity = 1 - squared_lengths(gaps).min() / (2 * self._embedding_scale**2)
        _, limit, margin = terms[best]
        odds = np.exp(log_odds)
        return Scores(odds / odds.sum(), float((similarity - limit) / margin) + self._leeway)

    def _aux_codes(self, rows: Vectors, vectors: Vector | Vectors, means: Vectors) -> Vectors:
        return self._embedding_codes(rows + _MEAN_SHRINKAGE * (means - rows))

    def _describe(self, stats: ClassStats) -> tuple[float, ...]:
        """The limit lies a margin under the usual similarity of the class's observations."""
        tuning, floor = self._params.tuning, self._params.tuning.unknown_floor
        if (usual := stats.usual_similarity) is None:  # seen once, so the store stands in
            usual = next(s for s in (self._within, self._between, _LONE_USUAL) if not isnan(s))
            floor = _LONE_FLOOR if floor is None else floor
        elif not isnan(self._within):
            trust = _PRIOR_OBSERVATIONS / (_PRIOR_OBSERVATIONS + stats.count - 1)
            usual += trust * (self._within - usual)
        # Several classes give an untaught thing several chances, so each must be stricter.
        room = min((1 - usual) / 2, usual / (2 if isnan(self._between) else 3))
        margin = tuning.unknown_margin or min(max(room, _NARROWEST), _WIDEST)
        limit = usual - margin
        limit = limit if tuning.unknown_ceiling is None else min(limit, tuning.unknown_ceiling)
        limit = limit if floor is None else max(limit, floor)
        return limit, max(margin, usual - limit)
