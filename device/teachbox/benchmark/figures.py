"""The figures for one store size, on this board."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from itertools import cycle
from statistics import median
from typing import NamedTuple

from teachbox.benchmark.filling import fill
from teachbox.box import Box
from teachbox.pipeline.base import Item
from teachbox.util.timing import seconds_for

_SECONDS_EACH = 1.0
_BATCH = 64
_FIRST_ANSWER = """
import sys, numpy, teachbox
with teachbox.open(sys.argv[1], rule=sys.argv[2]) as box:
    box.index.classify(numpy.ones(box.store.model.dimension, "float32"))
"""


class Figures(NamedTuple):
    examples: int
    classes: int
    answer_ms: float  # from a 640×480 frame or a short clip to its label
    scan_ms: float  # from a vector to its label
    batch_ms: float  # an answer, on all cores
    teach_ms: float  # one item, until it is on disk and counts
    refit_s: float
    start_s: float  # a new process, until its first answer


def measure(box: Box, items: Sequence[Item], examples: int) -> Figures:
    """Fills an empty box with that many examples, and times it on the items."""
    vectors = box.embed_many(items, patches=True)
    classes = min(max(examples // 100, 10), examples)
    fill(box, vectors, examples, classes)
    refit = seconds_for(box.refit)
    command = [sys.executable, "-c", _FIRST_ANSWER, str(box.store.folder), box.index.builder.rule]
    box.classify(items[0])  # on a new machine, this compiles the kernels
    start = seconds_for(lambda: subprocess.run(command, check=True))
    item, vector = cycle(items), cycle(vectors)

    def teach() -> None:
        box.teach("class 0", [next(item)])
        box.index.classify(next(vector))

    return Figures(
        examples,
        classes,
        _typical_ms(lambda: box.classify(next(item))),
        _typical_ms(lambda: box.index.classify(next(vector))),
        _typical_ms(lambda: box.classify_many(next(item) for _ in range(_BATCH))) / _BATCH,
        1000 * median(seconds_for(teach) for _ in range(9)),
        refit,
        start,
    )


def _typical_ms(work: Callable[[], object]) -> float:
    times = [seconds_for(work)]
    while sum(times) < _SECONDS_EACH:
        times.append(seconds_for(work))
    return 1000 * median(times)
