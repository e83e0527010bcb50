"""What the rest of teachbox needs from a model."""

from typing import Any, Protocol

from numpy.typing import NDArray

from teachbox.core.arrays import Vector
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning


class Extractor(Protocol):
    identity: ModelIdentity
    tuning: Tuning

    def embed(self, data: NDArray[Any]) -> Vector:
        """A new vector for one picture or window. Calls from several threads run in parallel."""
