"""Work spread over all cores. Decoders and networks release the GIL, so threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 8  # each holds a decoded photo and a copy of the network
_THREAD_NAME = "teachbox-batch"


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_batch() -> bool:
    """Whether this thread is one of `in_parallel`'s, which finish each item whatever others do."""
    return threading.current_thread().name.startswith(_THREAD_NAME)


def in_parallel(
    work: Callable[[T], R], items: Iterable[T]
) -> Generator[tuple[T, Future[R]], None, None]:
    """Each item with its outcome, in order, reading only a few items ahead."""
    threads = min(core_count(), _MAX_THREADS)
    pool = ThreadPoolExecutor(threads, thread_name_prefix=_THREAD_NAME)
    ahead: deque[tuple[T, Future[R]]] = deque()
    try:
        for item in items:
            ahead.append((item, pool.submit(work, item)))
            if len(ahead) > 4 * threads:
                yield ahead.popleft()
        yield from ahead
        pool.shutdown()
    finally:
        # After a failure, the garbage collector may run this on one of the pool's own threads.
        pool.shutdown(wait=False, cancel_futures=True)


def map_in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in order, or the first failure."""
    with closing(in_parallel(work, items)) as outcomes:
        return [outcome.result() for _, outcome in outcomes]
