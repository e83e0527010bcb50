"""What the moments of each sound should be: the teacher's, less what voices change."""

from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import unit_length
from tools.moments import teacher
from tools.moments.projection import aligned, discriminant

DEPTH = 128
_EDGE = 2  # moments of the silence beside a sound that have a target


class Targets(NamedTuple):
    vectors: np.ndarray  # [row, depth]; an utterance's follow each other in time
    rows: list  # for each sound, that of each of the teacher's moments
    utterances: np.ndarray  # [sound]; the renderings of a word share theirs

    def at(self, sound, places):
        """The rows for some samples of a sound, or -1 outside it."""
        rows, moments = self.rows[sound], (places // teacher.STEP).astype(int) + _EDGE
        inside = (moments >= 0) & (moments < len(rows))
        return np.where(inside, rows[moments * inside], -1)


def targets(encoded, words):
    """`encoded` is from the teacher, and `words` has the numbers of each word's renderings.

    Those are aligned and averaged. How they differ shows which directions to leave out.
    """
    encoded = [each[teacher.MARGIN - _EDGE : _EDGE - teacher.MARGIN] for each in encoded]
    sample = np.concatenate([encoded[n][_EDGE:-_EDGE:2] for n in np.ravel(words)], dtype=np.float32)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0)
    scatter = np.corrcoef(sample, rowvar=False, dtype=np.float32)
    axes = np.linalg.eigh(scatter)[1][:, -DEPTH:]

    places, utterances = [np.arange(len(each)) for each in encoded], np.arange(len(encoded))
    averages, squares, freedom = {}, 0, 0
    for word in words:
        spoken = {n: (encoded[n] - mean) / deviation for n in word}
        usual = sorted(word, key=lambda n: len(spoken[n]))[len(word) // 2]
        for n in word:
            places[n] = aligned(unit_length(spoken[n] @ axes), unit_length(spoken[usual] @ axes))
        moments, where = np.vstack(list(spoken.values())), np.hstack([places[n] for n in word])
        members = np.float32(where == np.arange(len(spoken[usual]))[:, None])
        average = members @ moments / members.sum(axis=1, keepdims=True).clip(1)
        utterances[word], averages[usual], left = usual, average, moments - average[where]
        squares, freedom = squares + left.T @ left, freedom + len(left) - len(average)
    within = squares / freedom
    projection = discriminant(scatter - within, within, DEPTH)

    distinct = np.unique(utterances)
    vectors = [averages.get(n, (encoded[n] - mean) / deviation) @ projection for n in distinct]
    starts = dict(zip(distinct, np.cumsum([0, *map(len, vectors)]), strict=False))
    rows = [starts[utterance] + own for utterance, own in zip(utterances, places, strict=True)]
    return Targets(unit_length(np.concatenate(vectors)), rows, utterances)
