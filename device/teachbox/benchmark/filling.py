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
    factors = rng.lognormal(0, _NOISE, 1 << 16).astype(np.float32)  # drawing from these is quicker
    for number in range(classes):
        centre = seeds[number % len(seeds)] * rng.lognormal(0, _DISTORTION, seeds.shape[1])
        size = len(range(number, examples, classes))
        for start in range(0, size, _TAKE):
            shape = min(_TAKE, size - start), 1, len(centre)
            noisy = factors.take(rng.integers(len(factors), size=shape, dtype=np.uint16))
            noisy *= centre.astype(np.float32)
            bursts = [Burst([NewExample(views)]) for views in noisy]
            box.add(f"class {number}", bursts, WHOLE_FRAME)
