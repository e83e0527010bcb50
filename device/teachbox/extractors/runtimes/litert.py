"""Runs TFLite files on LiteRT with XNNPACK."""

import contextlib
import os
import queue
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from teachbox.extractors.runtimes import tflite_graph
from teachbox.extractors.runtimes.base import input_shape
from teachbox.extractors.taps import Tap, Tensor

_stderr_lock = threading.Lock()


class LiteInference:
    """An interpreter serves one thread at a time, so overlapping calls each borrow their own."""

    def __init__(
        self, content: bytes, taps: Sequence[Tap], example: NDArray[Any], threads: int
    ) -> None:
        self._new_worker = partial(
            _Worker, *tflite_graph.expose(content, taps), example.shape, threads
        )
        self._turns = threading.Semaphore(os.cpu_count() or 1)
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        with _stderr_muted():
            self._idle.put(self._new_worker())

    def __call__(self, data: NDArray[Any]) -> list[Tensor]:
        with self._turns:
            try:
                worker = self._idle.get_nowait()
            except queue.Empty:
                worker = self._new_worker()
            try:
                return worker.run(data)
            finally:
                self._idle.put(worker)


class _Worker:
    def __init__(
        self, content: bytes, numbers: Sequence[int], given_shape: Sequence[int], threads: int
    ) -> None:
        self._interpreter = interpreter = Interpreter(model_content=content, num_threads=threads)
        inputs = interpreter.get_input_details()
        if len(inputs) != 1:
            raise ValueError(f"it takes {len(inputs)} inputs, not one")
        self._input = inputs[0]
        declared = [None if length < 0 else int(length) for length in inputs[0]["shape_signature"]]
        self._shape = input_shape(declared, given_shape)
        interpreter.resize_tensor_input(self._input["index"], self._shape)
        interpreter.allocate_tensors()
        outputs = {output["index"]: output for output in interpreter.get_output_details()}
        self._outputs = [(number, *outputs[number]["quantization"]) for number in numbers]

    def run(self, data: NDArray[Any]) -> list[Tensor]:
        self._interpreter.set_tensor(self._input["index"], self._typed(data).reshape(self._shape))
        self._interpreter.invoke()
        return [self._real(*output) for output in self._outputs]

    def _typed(self, data: NDArray[Any]) -> NDArray[Any]:
        kind = self._input["dtype"]
        scale, zero = self._input["quantization"]
        if data.dtype != kind and scale:
            limits = np.iinfo(kind)
            data = np.clip(np.rint(data / np.float32(scale)) + zero, limits.min, limits.max)
        elif not np.can_cast(data.dtype, kind, "same_kind"):
            raise ValueError(f"it takes {np.dtype(kind)} values, but [input] gives {data.dtype}")
        return np.asarray(data, kind)

    def _real(self, number: int, scale: float, zero: int) -> Tensor:
        tensor: Tensor = self._interpreter.get_tensor(number).astype(np.float32, copy=False)
        if scale:
            tensor -= zero
            tensor *= scale
        return tensor


@contextlib.contextmanager
def _stderr_muted() -> Iterator[None]:
    """LiteRT announces XNNPACK from C++, once a process, and has no switch for that."""
    with _stderr_lock, Path(os.devnull).open("wb") as nowhere:
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)
