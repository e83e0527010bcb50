"""Choosing the frames of a take."""

import numpy as np

from teachbox.core.arrays import Vectors, unit_length

MAX_FRAMES = 12


def spare_frame(vectors: Vectors) -> int:
    """The frame that a take is best off without: the later of its two most alike."""
    directions = unit_length(vectors)
    similarity = directions @ directions.T
    similarity[np.triu_indices(len(vectors))] = -np.inf
    return int(similarity.argmax()) // len(vectors)
