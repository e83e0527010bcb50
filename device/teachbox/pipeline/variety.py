"""Choosing the frames of a take."""

import numpy as np

from teachbox.core.arrays import Vectors

MAX_FRAMES = 12


def spare_frame(vectors: Vectors) -> int:
    """The frame that a take is best off without: the later of its two most alike."""
    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    likeness = directions @ directions.T
    likeness[np.triu_indices(len(vectors))] = -np.inf
    return int(likeness.argmax()) // len(vectors)
