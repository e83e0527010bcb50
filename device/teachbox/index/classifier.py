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
from teachbox.scan.centroids import PER_CLASS, Centroids
from teachbox.scan.layout import BAND, LANES, Block, ScanResult, to_query
from teachbox.scan.scanning import scan
from teachbox.store.clock import Change
from teachbox.util.blas import one_blas_thread

SHORTLIST = 32  # classes that are scanned, where there are centroids to pick them by
_NEAREST = 3
_MOST_POLLED = 32  # segments or patches, evenly spread
_TIE = 1e-12  # scores closer than this differ only by rounding


def band_for(rows: int, classes: int) -> int:
    """A band well under a class's size; or BAND, if a shortlist would save little."""
    band = LANES << max(rows // (4 * classes * LANES), 1).bit_length() - 1
    read = PER_CLASS * classes + SHORTLIST * (rows / classes + band)
    return min(band, BAND) if read < 2 / 3 * rows else BAND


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
    centroids: Centroids | None
    sizes: NDArray[np.intp]  # in rows

    edited: int = 0  # how many rows have come or gone since the fit
    postponed: int = 0  # how many have come in bulk, and count only after a refit

    @one_blas_thread
    def classify(self, vector: Vector, region: Region = WHOLE_FRAME) -> Prediction:
        """`region` is the part of the frame that the vector shows."""
        query = self.rule.encode_query(vector)
        k = 1 if self.k == 1 else min(self.k, int(self.sizes.max()))
        codes = to_query(query.codes)
        labels, terms, only = self.labels, self.terms, None
        if self.centroids:
            only = self.centroids.nearest(codes, len(labels), SHORTLIST)
            labels, terms = [labels[i] for i in only.tolist()], terms[only]
        found = scan(self.blocks, codes, self.bounds, len(self.labels), k, only=only, parallel=True)
        scores, familiarity, area, nearest_rows, salience = self.rule.score(query, found, terms)
        best = best_class(scores, labels, vector)
        label = labels[best]
        return Prediction(
            label=label if familiarity >= 0 else None,
            best=label,
            confidence=float(scores[best]),
            scores=self._by_label(scores, labels),
            nearest=_nearest(found, labels, nearest_rows, best, scores),
            familiarity=float(familiarity),
            area=area.within(region) if area and familiarity >= 0 else None,
            salience=salience,
        )

    @cached_property
    def _zeros(self) -> dict[str, float]:
        return dict.fromkeys(self.labels, 0.0)

    def _by_label(self, scores: Floats, labels: Sequence[str]) -> dict[str, float]:
        """Of a thousand classes, few have a score; copying a dict is far quicker than making it."""
        by_label, scored = self._zeros.copy(), (scores > _TIE).nonzero()[0]
        named = map(labels.__getitem__, scored.tolist())
        by_label.update(zip(named, scores[scored].tolist(), strict=True))
        return by_label


def best_class(scores: Floats, labels: Sequence[str], vector: Vector) -> int:
    """A tie is broken by a hash of the query, so the same query gets the same answer."""
    tied = (scores >= scores.max() - _TIE).nonzero()[0].tolist()
    if len(tied) == 1:
        return int(tied[0])
    seed = hashlib.blake2b(vector.tobytes()).digest()
    return int(min(tied, key=lambda i: hashlib.sha256(seed + labels[i].encode()).digest()))


def _nearest(
    found: ScanResult,
    labels: Sequence[str],
    rows: Mapping[int, NDArray[np.int32]],
    best: int,
    scores: Floats,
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
        for neighbour in _winners(found, rows.get(own, found.rows[own]), labels[own], count)
    ]


def _winners(found: ScanResult, rows: NDArray[np.int32], label: str, count: int) -> list[Neighbour]:
    rows = rows[:: -(-len(rows) // _MOST_POLLED)]
    numbers = found.gather("numbers", rows).tolist()
    winners = Counter(numbers).most_common()[:count]
    names = found.gather("names", rows.take([numbers.index(number) for number, _ in winners]))
    return [
        Neighbour(id.decode(), label, take.decode(), wins / len(rows))
        for (id, take), (_, wins) in zip(names.tolist(), winners, strict=True)
    ]
