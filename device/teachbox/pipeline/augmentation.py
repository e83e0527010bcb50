"""Rotated views of a taught picture, for things that arrive at any angle.

Other light needs none: the default model's `cells` tap hardly follows it.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from teachbox.core.arrays import Picture, Vectors
from teachbox.extractors.picture import PictureExtractor
from teachbox.pipeline.base import Sample

_ROTATIONS, _FEWER_ROTATIONS = 15, 3  # for each burst
_FEW_BURSTS = 12  # a class with more has enough angles among them


def augment_pictures(
    extractor: PictureExtractor, burst: Sequence[Sample], *, known: int, rotate: bool
) -> list[Vectors]:
    """Each sample's own vector, then its share of the burst's rotations."""
    views = [[sample.vector] for sample in burst]
    if rotate:
        turns = max(_ROTATIONS if known < _FEW_BURSTS else _FEWER_ROTATIONS, len(burst))
        # No two bursts of a class get the same angles.
        offset = (0.5 + known * 0.618) % 1 - 0.5
        for turn in range(turns):
            degrees = 360 * (turn + 1 + offset) / (turns + 1)
            index = turn % len(burst)
            views[index].append(extractor.embed(rotated(burst[index].data, degrees)))
    return [np.array(vectors, np.float32) for vectors in views]


def rotated(picture: Picture, degrees: float) -> Picture:
    """Turned about its middle. The corners continue the edges, as black ones would be learned."""
    height, width, _ = picture.shape
    down, across = (int(np.hypot(height, width) - side) // 2 + 1 for side in (height, width))
    padded = np.pad(picture, ((down, down), (across, across), (0, 0)), "edge")
    turned = Image.fromarray(padded).rotate(degrees, Image.Resampling.BILINEAR)
    return np.asarray(turned.crop((across, down, across + width, down + height)))
