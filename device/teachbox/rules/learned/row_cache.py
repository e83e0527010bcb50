"""What a rule needs of only a few rows a query, worked out from the catalogue on demand."""

import threading
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.rules.training_set import Reader
from teachbox.scan.layout import ScanResult

_KEPT_BYTES = 4 << 20


class RowCache:
    """Thread-safe. A camera asks for much the same rows frame after frame."""

    def __init__(self, read: Reader, encode: Callable[[Vectors], NDArray[np.int8]]) -> None:
        self._read, self._encode = read, encode
        self._kept: OrderedDict[tuple[int, ...], NDArray[np.int8]] = OrderedDict()
        self._lock = threading.Lock()

    def gather(self, found: ScanResult, rows: NDArray[np.int32]) -> NDArray[np.int8]:
        """[row, any width]"""
        numbers, views = (found.gather(column, rows).tolist() for column in ("numbers", "views"))
        keys = [(number, *view) for number, view in zip(numbers, views, strict=True)]
        with self._lock:
            if missing := [key for key in dict.fromkeys(keys) if key not in self._kept]:
                self._fetch(missing)
            gathered = np.array([self._kept[key] for key in keys])
            for key in keys:
                self._kept.move_to_end(key)
            while len(self._kept) * gathered.shape[1] > _KEPT_BYTES:
                self._kept.popitem(last=False)
        return gathered

    def _fetch(self, keys: list[tuple[int, ...]]) -> None:
        numbers, views, counts = np.array(keys).T
        vectors = self._read(numbers.tolist())[counts.cumsum() - counts + views]
        self._kept.update(zip(keys, map(np.copy, self._encode(vectors)), strict=True))
