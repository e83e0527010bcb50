"""Rotated views of a taught picture, for things that arrive at any angle.

Other light needs none: the default model's `cells` tap hardly follows it.
"""

import math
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
        for turn in range(turns):
            degrees = 360 * (turn + 1 + stagger(known)) / (turns + 1)
            index = turn % len(burst)
            turned = rotated(burst[index].data, degrees, burst[index].pixel_aspect)
            views[index].append(extractor.embed(turned))
    return [np.array(vectors, np.float32) for vectors in views]


def stagger(burst: int) -> float:
    """From −½ to ½ of a step, by which each burst's angles fall in the widest gaps of those before.

    Multiples of the golden ratio stay evenly spread, however many there are.
    """
    return (0.5 + burst * 0.618) % 1 - 0.5


def rotated(picture: Picture, degrees: float, pixel_aspect: float = 1.0) -> Picture:
    """Turned about its middle, as the scene would turn before it was stretched to this picture.

    The corners continue the edges, as black ones would be learned.
    """
    height, width, _ = picture.shape
    across = int(math.hypot(width, height / pixel_aspect) - width) // 2 + 1
    down = int(math.hypot(height, width * pixel_aspect) - height) // 2 + 1
    padded = Image.fromarray(np.pad(picture, ((down, down), (across, across), (0, 0)), "edge"))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = np.array([[cos, -sin / pixel_aspect], [sin * pixel_aspect, cos]])
    shift = (np.array(padded.size) - turn @ (width, height)) / 2
    affine = np.column_stack([turn, shift]).ravel().tolist()
    return np.asarray(
        padded.transform((width, height), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
    )
