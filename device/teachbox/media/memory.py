"""How much memory decoding may take, so that a board with 512 MB survives any file."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from teachbox.errors import InputError
from teachbox.util.memory_limit import memory_limit

MEGABYTE = 10**6
BUDGET = 220 * MEGABYTE
MAX_PACKET_BYTES = 32 * MEGABYTE  # of one compressed frame; a decoder waits for its end in memory

_MOST_GROWTH = 200  # a real photo is within this many times its file's size once decoded


def allowance(file_bytes: int) -> int:
    """The budget; or more for a large photo, as against a small file that claims to be one."""
    if _MOST_GROWTH * file_bytes <= BUDGET:
        return BUDGET
    return min(_MOST_GROWTH * file_bytes, machine_share())


@cache
def machine_share() -> int:
    """The most that any one picture or video may take."""
    return max(BUDGET, memory_limit() // 2)


def check_cost(width: int, height: int, bytes_per_pixel: float, most: int) -> None:
    if (cost := width * height * bytes_per_pixel) > most:
        raise InputError(
            f"its {width} × {height} pixels would take {cost / MEGABYTE:,.0f} MB to decode, over "
            f"the limit of {most // MEGABYTE:,} MB; save it smaller."
        )


class Pool:
    """Memory that threads take turns with."""

    def __init__(self) -> None:
        self._freed = threading.Condition()
        self._in_use = 0

    @contextmanager
    def reserved(self, cost: int, size: int) -> Iterator[None]:
        """Wait until the cost fits in a pool of this size. One that never will has all of it."""
        with self._freed:
            self._freed.wait_for(lambda: not self._in_use or self._in_use + cost <= size)
            self._in_use += cost
        try:
            yield
        finally:
            with self._freed:
                self._in_use -= cost
                self._freed.notify_all()
