"""Playing episodes through the rule, to gather the evidence that its combiner will meet."""

import zlib
from typing import NamedTuple

import numpy as np

from teachbox.core.region import WHOLE_FRAME
from teachbox.index.building import IndexBuilder
from teachbox.media.images import crop_and_resize
from teachbox.rules.learned import patch_evidence, whole_evidence
from teachbox.rules.learned.combiner import with_leads
from teachbox.rules.learned.pictures import CANDIDATES
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.layout import to_query
from teachbox.scan.scanning import scan
from teachbox.store.snapshot import Entry
from tools.combiner.episodes import KINDS, UNKNOWN

_SEGMENTS = [None] * 7 + [1, 4, 64]  # mostly the default


class Questions(NamedTuple):
    """A row for each query."""

    inputs: np.ndarray  # [candidate, evidence or lead, field], padded with zeros
    present: np.ndarray  # [candidate]
    accepted: np.ndarray  # [candidate, then unknown]
    case: np.ndarray
    fold: np.ndarray

    def pick(self, rows):
        return Questions(*(column[rows] for column in self))

    @property
    def grids(self):
        return (self.inputs.shape[-1] - len(whole_evidence.FIELDS)) // len(patch_evidence.FIELDS)

    def with_grids(self, count):
        """With the evidence of only the first so many."""
        width = len(whole_evidence.FIELDS) + count * len(patch_evidence.FIELDS)
        return self._replace(inputs=self.inputs[..., :width])

    @classmethod
    def joined(cls, parts):
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def stagings(material, model, kinds=KINDS, share=1.0, seed=0):
    """For each time that a kind is staged, its episodes, with the model's vectors in them."""

    def see(picture):
        return model.embed(crop_and_resize(np.asarray(picture), WHOLE_FRAME, model.size))

    for kind, times in kinds.items():
        for time in range(max(1, round(share * times))):
            entropy = [seed, material.fold or 0, time, zlib.crc32(kind.__name__.encode())]
            yield list(kind(material, np.random.default_rng(entropy), see))


def classifier_for(model, taught, segments=None):
    """As a store that was taught this would answer."""
    rows = [(label, burst, v) for burst, (label, vectors) in enumerate(taught) for v in vectors]
    vectors = np.array([vector for *_, vector in rows], np.float32)
    entries = [
        Entry(number, str(number), label, "", str(burst), 1, zlib.crc32(vectors[number]))
        for number, (label, burst, _) in enumerate(rows)
    ]
    builder = IndexBuilder.checked(
        model.identity, model.tuning, segments=segments, patch_grids=model.patch_grids
    )
    return builder.fit(TrainingSet(entries, lambda numbers: vectors[list(numbers)]))


def gather(model, episodes, fold, random):
    rows = []
    for taught, queries in episodes:
        classifier = classifier_for(model, taught, _SEGMENTS[random.integers(len(_SEGMENTS))])
        rule, labels = classifier.rule, classifier.labels
        for case, vector, answers in queries:
            query = rule.encode_query(vector)
            found = scan(classifier.blocks, to_query(query.codes), classifier.bounds, len(labels))
            evidence = rule.evidence(query, found, classifier.terms, len(rule.grids))
            count = len(evidence.candidates)
            inputs = np.zeros((CANDIDATES, 2, evidence.values.shape[1]), np.float16)
            inputs[:count] = with_leads(evidence.values).reshape(count, 2, -1)
            accepted = [labels[number] in answers for number in evidence.candidates]
            accepted += [False] * (CANDIDATES - count) + [UNKNOWN in answers]
            rows.append((inputs, np.arange(CANDIDATES) < count, accepted, case, fold))
    return Questions(*map(np.array, zip(*rows, strict=True)))


def questions_for(model, material, share, seed=0):
    random = np.random.default_rng(seed)
    staged = stagings(material, model, share=share, seed=seed)
    return Questions.joined(
        gather(model, episodes, material.fold or 0, random) for episodes in staged
    )
