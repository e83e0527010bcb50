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
from teachbox.extractors.taps import MAX_DIMENSION, Tap, Tensor
from teachbox.util.blas import one_blas_thread


class Network:
    """Thread-safe. Every input must have the shape and type of `example`."""

    def __init__(
        self,
        name: str,
        content: bytes,
        taps: Sequence[Tap],
        example: NDArray[Any],
        patchers: Sequence[Patcher] = (),
        maps: Sequence[Tap] = (),
        threads: int = 1,
    ) -> None:
        self._name = name
        try:
            patch_taps = [patcher.patches.tap for patcher in patchers]
            self._run = open_inference(content, [*taps, *patch_taps, *maps], example, threads)
            tensors = self._run(example)
            shapes = [tensor.shape for tensor in tensors]
            self._poolers = list(map(Tap.pooler, taps, shapes))
            self._poolers += patchers
            self.patch_grids = tuple(map(Patcher.grid, patchers, shapes[len(taps) :]))
            if flat := [shape for shape in shapes[len(self._poolers) :] if len(shape) != 4]:
                raise ValueError(f"flaws need a feature map, not a tensor of shape {list(flat[0])}")
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            reason = " ".join(str(error).split()).rstrip(".")
            raise ModelError(f"The model {name} can't be run: {reason}.") from error
        self.tap_sizes = tuple(len(values) for values in self._pooled(tensors))
        if not all(self.tap_sizes) or sum(self.tap_sizes) > MAX_DIMENSION:
            raise ModelError(
                f"The taps of the model {name} give {list(self.tap_sizes)} values, "
                f"but each must give some, and all together at most {MAX_DIMENSION:,}."
            )

    def __call__(self, data: NDArray[Any]) -> Vector:
        return self.run(data)[0]

    @one_blas_thread
    def run(self, data: NDArray[Any]) -> tuple[Vector, Sequence[Tensor]]:
        """The vector, and each of `maps` whole."""
        tensors = self._run(data)
        vector: Vector = np.concatenate(self._pooled(tensors))
        if not np.isfinite(vector).all():
            raise ModelError(f"The model {self._name} gave NaN or infinite values.")
        return vector, tensors[len(self._poolers) :]

    def _pooled(self, tensors: Sequence[Tensor]) -> list[Vector]:
        return [pool(tensor) for pool, tensor in zip(self._poolers, tensors, strict=False)]


def open_inference(
    content: bytes, taps: Sequence[Tap], example: NDArray[Any], threads: int = 1
) -> Inference:
    """Each runtime takes tens of megabytes, so only the one in use is imported."""
    if is_tflite(content):
        from teachbox.extractors.runtimes.litert import LiteInference

        return LiteInference(content, taps, example, threads)
    from teachbox.extractors.runtimes.onnxruntime import OnnxInference

    return OnnxInference(content, taps, example, threads)
