"""Runs ONNX files on ONNX Runtime."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.extractors.runtimes import onnx_graph
from teachbox.extractors.runtimes.base import input_shape
from teachbox.extractors.taps import Tap, Tensor

# The library reads this as it loads; its own switch may come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_FATAL_ONLY = 4  # errors reach us as exceptions
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(uint8)": np.uint8,
}


class OnnxInference:
    """One session serves every caller. With `threads` over 1, they share the helping threads."""

    def __init__(
        self, content: bytes, taps: Sequence[Tap], example: NDArray[Any], threads: int
    ) -> None:
        content, self._names = onnx_graph.expose(content, taps)
        onnxruntime.disable_telemetry_events()  # for when the application loaded it before us
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
        self._session._model_bytes = None  # a whole copy, kept only for changing providers
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            raise ValueError(f"it takes {len(inputs)} inputs, not one")
        if inputs[0].type not in _INPUT_TYPES:
            raise ValueError(f"it takes a {inputs[0].type}, not float, float16 or uint8")
        self._input, self._type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        declared = [length if isinstance(length, int) else None for length in inputs[0].shape]
        self._shape = input_shape(declared, example.shape)

    def __call__(self, data: NDArray[Any]) -> list[Tensor]:
        data = data.astype(self._type, order="C", casting="same_kind", copy=False)
        tensors = self._session.run(self._names, {self._input: data.reshape(self._shape)})
        return [tensor.astype(np.float32, copy=False) for tensor in tensors]
