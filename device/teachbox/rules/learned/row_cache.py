"""What a rule needs of only a few rows a query, worked out from the catalogue on demand."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Vectors
from teachbox.rules.training_set import Reader
from teachbox.scan.layout import ScanResult

Codes: TypeAlias = NDArray[np.int8]

_KEPT_BYTES = 4 << 20


class RowCache:
    """Thread-safe. A camera asks for much the same rows frame after frame."""

    def __init__(self, read: Reader) -> None:
        self._read = read
        self._kept: OrderedDict[tuple[int, ...], Codes] = OrderedDict()
        self._lock = threading.Lock()

    def gather(
        self, found: ScanResult, rows: NDArray[np.int32], encode: Callable[[Vectors], Codes]
    ) -> Codes:
        """`encode` must be the same each time."""
        numbers, views = (found.gather(column, rows).tolist() for column in ("numbers", "views"))
        keys = [(number, *view) for number, view in zip(numbers, views, strict=True)]
        with self._lock:
            if missing := [key for key in dict.fromkeys(keys) if key not in self._kept]:
                encoded = map(np.copy, encode(self._vectors(missing)))
                self._kept.update(zip(missing, encoded, strict=True))
            gathered = np.array([self._kept[key] for key in keys])
            for key in keys:
                self._kept.move_to_end(key)
            while len(self._kept) * gathered.shape[1] > _KEPT_BYTES:
                self._kept.popitem(last=False)
        return gathered

    def _vectors(self, keys: list[tuple[int, ...]]) -> Vectors:
        numbers, views, counts = np.array(keys).T
        vectors: Vectors = self._read(numbers.tolist())[counts.cumsum() - counts + views]
        return vectors
