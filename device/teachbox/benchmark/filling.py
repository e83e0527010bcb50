"""Large stores in seconds, from a few real embeddings."""

import numpy as np

from teachbox.box import Box
from teachbox.core.arrays import Vectors
from teachbox.core.region import WHOLE_FRAME
from teachbox.store import Burst, NewExample

_TAKE = 1000
_DISTORTION, _NOISE = 0.7, 0.4


def fill(box: Box, seeds: Vectors, examples: int, classes: int) -> None:
    """Each class is a distorted seed, and each example its class with noise."""
    rng = np.random.default_rng(0)
    for number in range(classes):
        centre = seeds[number % len(seeds)] * rng.lognormal(0, _DISTORTION, seeds.shape[1])
        size = len(range(number, examples, classes))
        for start in range(0, size, _TAKE):
            noise = rng.lognormal(0, _NOISE, (min(_TAKE, size - start), 1, len(centre)))
            bursts = [Burst([NewExample(views)]) for views in (centre * noise).astype(np.float32)]
            box.add(f"class {number}", bursts, WHOLE_FRAME)
