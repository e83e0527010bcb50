"""The learned rule for a sound model with moments.

1. The scan of windows ranks the classes, and the leading ones are aligned with the last seconds.
2. Evidence is gathered for the best few: from the window, from its moments, and from its rhythm.
3. The combiner turns the evidence into scores, and decides on unknown.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.rules.base import Arrays, Encoded, Floats, RuleParams, Scores
from teachbox.rules.learned import moment_evidence, rhythm_evidence
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.combiner import LOG_ODDS_FLOOR, Combiner, all_scores, opened
from teachbox.rules.learned.discriminant import Discriminant
from teachbox.rules.training_set import Indices, TrainingSet
from teachbox.scan.layout import ScanResult

_ALIGNED = 24  # classes
_BY_SCAN, _BY_MOMENTS = 5, 2  # candidates
_READ, _DESCRIBED = 96, 24  # of a class's examples; of their distinct courses
_POLLED = 8  # segments, evenly spread, whose nearest rows are considered
_MEAN_SHRINKAGE = 0.5  # of the way from an example to its class mean


class WindowEvidence(NamedTuple):
    """Similarities are cosines of pooled windows. What the store can't tell yet is 0."""

    log_odds: float  # from the scan, against the best class
    similarity: float  # to the nearest example
    example_noise: float  # that example's greatest similarity to everyday noise
    example_talk: float
    rarity: float  # 1 / the class's observations
    usual_similarity: float  # of each observation to its nearest other one
    compactness: float  # the mean similarity of two examples
    # Alike for all classes:
    noise: float  # the query's greatest similarity to everyday noise
    talk: float
    sounding: float  # the share of the last two seconds in which something stands out
    fewness: float  # 1 / the classes


FIELDS = *WindowEvidence._fields, *moment_evidence.FIELDS, *rhythm_evidence.FIELDS
_DESCRIPTION = 3  # figures from `_describe`


class Everyday(NamedTuple):
    """What any home is full of, as unit vectors. To be like it tells little of being a class."""

    windows: Vectors  # [noise or talk, kind, coordinate]
    moments: Vectors  # [kind, depth]


class Evidence(NamedTuple):
    log_odds: Floats  # [class], from the scan alone
    candidates: Indices
    values: Vectors  # [candidate, field]


class Sounds(Discriminant):
    """Aux codes are the window's embedding; a query's go on with its course.

    Class terms are the bias, `_describe`, and the prototypes of the moments and of the rhythm.
    """

    def __init__(self, params: RuleParams, fitted: Arrays) -> None:
        super().__init__(params, fitted)
        self._moments = moment_evidence.Moments(params.patch_grids[0])

    def class_stats(self, training_set: TrainingSet) -> Vectors:
        described = []
        for entries in training_set.spread_out_by_class(_READ):
            vectors, _, bursts, _ = training_set.read(entries)
            moments, spectra = zip(*map(self._taps, vectors[:, self._dimension :]), strict=True)
            phrases = self._moments.describe(_distinct(bursts, moments))
            described.append(np.r_[phrases, rhythm_evidence.describe(_distinct(bursts, spectra))])
        pooled = super().class_stats(training_set.narrowed(self._dimension))
        return np.hstack([pooled, np.array(described)])

    def class_means(self, class_stats: Vectors) -> None:
        """A sound's course may speak for a class whose pooled embedding is far off."""

    def encode_query(self, vectors: Vector | Vectors) -> Encoded:
        codes, embedding = super().encode_query(vectors)
        if vectors.ndim > 1:  # for calibration, which takes the width of a row's aux codes from it
            return Encoded(codes, embedding)
        return Encoded(codes, np.concatenate([embedding, vectors[self._dimension :]]))

    def score(self, query: Encoded, found: ScanResult, terms: Vectors) -> Scores:
        depth = self._moments.layout.depth
        combiner, everyday = _load(self._params.tuning.combiner, self._dimension, depth)
        log_odds, candidates, values = self.evidence(query, found, terms, everyday)
        logits = combiner.logits(values)
        like_noise, like_talk = values[logits.argmax(), 2:4]  # the best class's nearest example
        caution = self._params.tuning.speech_caution if like_talk > like_noise else 1
        familiarity = combiner.margin(logits) / (caution * float(combiner.usual_margin))
        familiarity += self._leeway
        return Scores(all_scores(log_odds, candidates, logits), familiarity)

    def evidence(
        self, query: Encoded, found: ScanResult, terms: Vectors, everyday: Everyday
    ) -> Evidence:
        codes = query.aux_codes.astype(np.float32, copy=False)
        moments, spectra = self._taps(codes[self._dimension :])
        phrases = slice(1 + _DESCRIPTION, 1 + _DESCRIPTION + self._moments.layout.width)
        log_odds, _ = self._log_odds(found, terms)
        leading = np.argsort(-log_odds, kind="stable")[:_ALIGNED]
        ordinary = (everyday.moments @ moments[:-1]).max(axis=0)
        aligned = np.array(
            [self._moments.evidence(moments, ordinary, terms[c, phrases]) for c in leading]
        )
        chosen = sorted(
            {*range(len(leading))[:_BY_SCAN], *np.argsort(-aligned[:, 0])[:_BY_MOMENTS]}
        )
        candidates, amplitudes = leading[chosen], spectra[:-1] ** 2
        rhythm = [
            rhythm_evidence.evidence(amplitudes, terms[c, phrases.stop :]) for c in candidates
        ]

        rows = found.rows[candidates, :: -(-found.rows.shape[1] // _POLLED)]
        examples = found.gather("aux_codes", rows) / np.float32(self._embedding_scale)
        window = codes[: self._dimension] / np.float32(self._embedding_scale)
        similarities = examples @ window
        nearest = examples[np.arange(len(rows)), similarities.argmax(axis=1)]
        likeness = (everyday.windows @ np.vstack([nearest, window]).T).max(axis=1).T
        sounding = np.mean(moments[-1, -moments.shape[1] * 5 // 8 :] > 0.2)
        values = np.empty((len(candidates), len(FIELDS)), np.float32)
        values[:, 0] = np.maximum(log_odds[candidates], LOG_ODDS_FLOOR)
        values[:, 1], values[:, 2:4] = similarities.max(axis=1), likeness[:-1]
        values[:, 4:7] = terms[candidates, 1 : phrases.start]
        values[:, 7:11] = *likeness[-1], sounding, 1 / len(terms)
        values[:, 11:] = np.concatenate([aligned[chosen], rhythm], axis=1)
        return Evidence(log_odds, candidates, values)

    def _taps(self, course: Vector) -> tuple[Vectors, Vectors]:
        moments, spectra = self._params.patch_grids
        return (
            course[: moments.size].reshape(moments.depth, -1),
            course[moments.size :].reshape(spectra.depth, -1),
        )

    def _aux_codes(self, rows: Vectors, vectors: Vector | Vectors, means: Vectors) -> Vectors:
        return self._embedding_codes(rows + _MEAN_SHRINKAGE * (means - rows))

    def _describe(self, stats: ClassStats) -> tuple[float, ...]:
        return 1 / stats.count, stats.usual_similarity or 0.0, float(stats.mean @ stats.mean)


def _distinct(bursts: Indices, taps: tuple[Vectors, ...]) -> list[tuple[int, Vectors]]:
    """The windows of one phrase or pattern all hold the same tap. Bursts take turns."""
    turns: dict[int, dict[bytes, Vectors]] = {}
    for burst, tap in zip(bursts.tolist(), taps, strict=True):
        turns.setdefault(burst, {})[tap.tobytes()] = tap
    ranked = [
        (turn, burst, tap) for burst, own in turns.items() for turn, tap in enumerate(own.values())
    ]
    return [
        (burst, tap) for _, burst, tap in sorted(ranked, key=lambda each: each[:2])[:_DESCRIBED]
    ]


@cache
def _load(name: str, dimension: int, depth: int) -> tuple[Combiner, Everyday]:
    with opened(name) as file:
        combiner = Combiner(*(file[field] for field in Combiner._fields))
        combiner.logits(np.zeros((2, len(FIELDS)), np.float32))
        windows, moments = (file[field].astype(np.float32) for field in Everyday._fields)
        if (windows.shape[2], moments.shape[1]) != (dimension, depth):
            raise ValueError
    return combiner, Everyday(windows, moments)
