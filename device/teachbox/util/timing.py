"""How long work takes."""

import time
from collections.abc import Callable


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
