"""Keeping numpy's matrix products on the calling thread."""

import threading
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any

import numpy  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController


class _OneThread(ContextDecorator):
    """After each product, OpenBLAS's other threads spin for longer than a frame lasts.

    The limit is the whole process's, so the program's own is put back once no thread is inside.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._former: list[int] = []

    @cached_property
    def _libraries(self) -> list[Any]:
        return list(ThreadpoolController().select(user_api="blas").lib_controllers)

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._former = [library.num_threads for library in self._libraries]
                for library in self._libraries:
                    library.set_num_threads(1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                for library, count in zip(self._libraries, self._former, strict=True):
                    library.set_num_threads(count)


one_blas_thread = _OneThread()
