"""What a store must know of the model that its examples are tied to."""

from itertools import accumulate, pairwise
from typing import Literal, TypeAlias

import msgspec

Medium: TypeAlias = Literal["picture", "sound", "vector"]


class ModelIdentity(msgspec.Struct, frozen=True):
    """Two models' vectors are comparable exactly when their fingerprints are equal."""

    name: str  # what `--model` takes to load it again
    fingerprint: str  # of the weights, taps and preprocessing
    medium: Medium
    tap_sizes: tuple[int, ...]  # a vector is its taps, one after another

    @property
    def dimension(self) -> int:
        return sum(self.tap_sizes)

    @property
    def tap_slices(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(accumulate(self.tap_sizes, initial=0))]

    def __str__(self) -> str:
        return f"{self.name} ({self.fingerprint[:8]})"
