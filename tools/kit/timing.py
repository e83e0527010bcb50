"""Measuring time and memory fairly."""

import os
import statistics
import sys
import time
from pathlib import Path

_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"


def one_thread():
    """Libraries read their thread limits as they load, so this starts the process again."""
    if any(os.environ.get(name) != "1" for name in _THREAD_LIMITS):
        os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
        os.execv(sys.executable, sys.orig_argv)


def seconds(work):
    """How long one call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(runners, *, rounds=5, seconds_each=0.2):
    """Each runner's median milliseconds a call. They take turns, so all meet the same machine."""
    times = {name: [] for name in runners}
    for _ in range(rounds):
        for name, work in runners.items():
            work()
            deadline = time.perf_counter() + seconds_each
            times[name].append(seconds(work))
            while time.perf_counter() < deadline:
                times[name].append(seconds(work))
    return {name: 1000 * statistics.median(taken) for name, taken in times.items()}


def megabytes(field="VmHWM", pid="self"):
    """A process's peak resident memory on Linux, or with "VmRSS" its present one."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6
