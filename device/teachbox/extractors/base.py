"""What the rest of teachbox needs from a model."""

from typing import Any, Protocol

from numpy.typing import NDArray

from teachbox.core.arrays import Vector
from teachbox.core.grid import Grid
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning


class Extractor(Protocol):
    identity: ModelIdentity
    tuning: Tuning
    patch_grids: tuple[Grid, ...] = ()  # the shapes of the last taps
    without_patches: ModelIdentity | None = None  # the model that the other taps make
    slow: bool = False  # it can't keep up with a camera
    finds_flaws: bool = False

    def embed(self, data: NDArray[Any]) -> Vector:
        """A new vector for one picture or window. Calls from several threads run in parallel."""
