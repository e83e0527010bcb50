"""One unchanging set of encoded examples, and the answers that it gives."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.prediction import Neighbour, Prediction
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.rules.base import Floats, Rule
from teachbox.scan.layout import Block, ScanResult, to_query
from teachbox.scan.scanning import scan
from teachbox.store.clock import Change

_NEAREST = 3
_MOST_POLLED = 32  # segments or patches, evenly spread
_TIE = 1e-12  # scores closer than this differ only by rounding


@dataclass(frozen=True)
class Classifier:
    change: Change  # the last one that it includes
    rule: Rule
    bounds: NDArray[np.int64]
    k: int
    blocks: Sequence[Block]  # the fitted one, then the delta blocks
    calibration_queries: Vectors
    calibration_numbers: NDArray[np.int64]  # of their examples
    # By class:
    labels: Sequence[str]
    class_stats: Sequence[Vector]
    terms: Vectors
    sizes: NDArray[np.intp]  # in rows

    edited: int = 0  # how many rows have come or gone since the fit

    def classify(self, vector: Vector, region: Region = WHOLE_FRAME) -> Prediction:
        """`region` is the part of the frame that the vector shows."""
        query = self.rule.encode_query(vector)
        k = 1 if self.k == 1 else min(self.k, int(self.sizes.max()))
        codes = to_query(query.codes)
        found = scan(self.blocks, codes, self.bounds, len(self.labels), k, parallel=True)
        scores, familiarity, area, nearest_rows = self.rule.score(query, found, self.terms)
        best = self.best(scores, vector)
        label = self.labels[best]
        return Prediction(
            label=label if familiarity >= 0 else None,
            best=label,
            confidence=float(scores[best]),
            scores=self._by_label(scores),
            nearest=self._nearest(found, nearest_rows, best, scores),
            familiarity=float(familiarity),
            area=area.within(region) if area and familiarity >= 0 else None,
        )

    @cached_property
    def _zeros(self) -> dict[str, float]:
        return dict.fromkeys(self.labels, 0.0)

    def _by_label(self, scores: Floats) -> dict[str, float]:
        """Of a thousand classes, few have a score; copying a dict is far quicker than making it."""
        by_label, scored = self._zeros.copy(), (scores > _TIE).nonzero()[0]
        labels = map(self.labels.__getitem__, scored.tolist())
        by_label.update(zip(labels, scores[scored].tolist(), strict=True))
        return by_label

    def best(self, scores: Floats, vector: Vector) -> int:
        """A tie is broken by a hash of the query, so the same query gets the same answer."""
        tied = (scores >= scores.max() - _TIE).nonzero()[0].tolist()
        if len(tied) == 1:
            return int(tied[0])
        seed = hashlib.blake2b(vector.tobytes()).digest()
        return int(min(tied, key=lambda i: hashlib.sha256(seed + self.labels[i].encode()).digest()))

    def _nearest(
        self, found: ScanResult, rows: Mapping[int, NDArray[np.int32]], best: int, scores: Floats
    ) -> list[Neighbour]:
        """The examples of the best class that won the most segments, then the runner-up's first."""
        counts = {best: _NEAREST}
        if len(scores) > 1:
            others = scores.copy()
            others[best] = -1
            counts[int(others.argmax())] = 1
        return [
            neighbour
            for own, count in counts.items()
            for neighbour in self._winners(found, rows.get(own, found.rows[own]), own, count)
        ]

    def _winners(
        self, found: ScanResult, rows: NDArray[np.int32], class_id: int, count: int
    ) -> list[Neighbour]:
        rows = rows[:: -(-len(rows) // _MOST_POLLED)]
        numbers = found.gather("numbers", rows).tolist()
        winners = Counter(numbers).most_common()[:count]
        names = found.gather("names", rows.take([numbers.index(number) for number, _ in winners]))
        return [
            Neighbour(id.decode(), self.labels[class_id], take.decode(), wins / len(rows))
            for (id, take), (_, wins) in zip(names.tolist(), winners, strict=True)
        ]
