"""A network with its taps: from the array that it takes to the vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vector
from teachbox.errors import ModelError
from teachbox.extractors.patches import Patcher
from teachbox.extractors.runtimes.base import Inference
from teachbox.extractors.runtimes.tflite_graph import is_tflite
from teachbox.extractors.taps import MAX_DIMENSION, Tap


class Network:
    """Thread-safe. Every input must have the shape and type of `example`."""

    def __init__(
        self,
        name: str,
        content: bytes,
        taps: Sequence[Tap],
        example: NDArray[Any],
        patchers: Sequence[Patcher] = (),
    ) -> None:
        self._name = name
        try:
            patch_taps = [patcher.patches.tap for patcher in patchers]
            self._run = open_inference(content, [*taps, *patch_taps], example)
            shapes = [tensor.shape for tensor in self._run(example)]
            self._poolers = list(map(Tap.pooler, taps, shapes))
            self._poolers += patchers
            self.patch_grids = tuple(map(Patcher.grid, patchers, shapes[len(taps) :]))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            reason = " ".join(str(error).split()).rstrip(".")
            raise ModelError(f"The model {name} can't be run: {reason}.") from error
        self.tap_sizes = tuple(len(values) for values in self._tap_values(example))
        if not all(self.tap_sizes) or sum(self.tap_sizes) > MAX_DIMENSION:
            raise ModelError(
                f"The taps of the model {name} give {list(self.tap_sizes)} values, "
                f"but each must give some, and all together at most {MAX_DIMENSION:,}."
            )

    def __call__(self, data: NDArray[Any]) -> Vector:
        vector: Vector = np.concatenate(self._tap_values(data))
        if not np.isfinite(vector).all():
            raise ModelError(f"The model {self._name} gave NaN or infinite values.")
        return vector

    def _tap_values(self, data: NDArray[Any]) -> list[Vector]:
        return [pool(tensor) for pool, tensor in zip(self._poolers, self._run(data), strict=True)]


def open_inference(content: bytes, taps: Sequence[Tap], example: NDArray[Any]) -> Inference:
    """Each runtime takes tens of megabytes, so only the one in use is imported."""
    if is_tflite(content):
        from teachbox.extractors.runtimes.litert import LiteInference

        return LiteInference(content, taps, example)
    from teachbox.extractors.runtimes.onnxruntime import OnnxInference

    return OnnxInference(content, taps, example)
