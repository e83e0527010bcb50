"""The speed and memory of the scan, of teaching and of a refit, beside FAISS and SimSIMD.

The vectors are drawn at random, in clusters, and are not negative, like a network's. It needs
Linux, the `bench` extra, an idle machine and 2 GB of disk.
"""

import itertools
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.index.building import RULES
from teachbox.scan.layout import segment_bounds
from teachbox.store import Burst, NewExample
from teachbox.util.parallel import core_count, map_in_parallel
from tools.kit.agreement import agreement
from tools.kit.report import print_table
from tools.kit.timing import race, seconds

NEEDS_DATA = False
ONE_THREAD = True

DIMENSION, SEGMENTS = 1000, 20
VECTORS = f"vectors:{DIMENSION}"

REFIT = """
import sys, teachbox
from teachbox.scan import kernel
from tools.kit.timing import megabytes, seconds
with teachbox.open(sys.argv[1]) as box:
    for path in box.store.segment_folder.iterdir():
        path.unlink()
    before = megabytes("VmRSS")
    print(seconds(box.refit), megabytes() - before)
"""


def draw(number, count, dimension=DIMENSION, seed=0, looks=1):
    """A class has up to so many clusters."""
    shape = 1 + number % looks, dimension
    centres = np.random.default_rng(number).standard_normal(shape, np.float32)
    rng = np.random.default_rng([number, seed, 1])
    noise = rng.standard_normal((count, dimension), np.float32)
    return np.maximum(0.5 * rng.choice(centres, count) + noise, 0)


def python(*arguments):
    """The numbers on the last line that a fresh process prints."""
    command = [sys.executable, "-c", *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return map(float, output.splitlines()[-1].split())


def asking(classify, dimension=DIMENSION):
    queries = itertools.cycle([draw(number, 1, dimension, seed=1)[0] for number in range(10)])
    return lambda: classify(next(queries))


def peers(vectors, labels):
    """Each finds the nearest example in every segment, and counts the votes."""
    import faiss
    import simsimd

    cuts = segment_bounds(DIMENSION, SEGMENTS)[1:-1]
    parts = [np.ascontiguousarray(part) for part in np.split(vectors, cuts, axis=1)]
    gain = 127 / vectors.max()

    def voter(nearest, stored):
        def classify(query):
            pieces = np.split(query[None], cuts, axis=1)
            return np.bincount(labels[list(map(nearest, stored, pieces))]).argmax()

        return asking(classify)

    def with_faiss(make):
        indexes = [make(part.shape[1]) for part in parts]
        for index, part in zip(indexes, parts, strict=True):
            index.train(part)
            index.add(part)
        return voter(lambda index, query: index.search(query, 1)[1].item(), indexes)

    def as_bytes(values):
        return (values * gain).clip(0, 127).astype(np.int8)

    def by_simsimd(part, query):
        return np.asarray(simsimd.cdist(as_bytes(query), part, "sqeuclidean")).argmin()

    return {
        "FAISS IndexFlatL2": with_faiss(faiss.IndexFlatL2),
        "FAISS 8-bit": with_faiss(
            lambda size: faiss.IndexScalarQuantizer(size, faiss.ScalarQuantizer.QT_8bit_uniform)
        ),
        "SimSIMD int8": voter(by_simsimd, list(map(as_bytes, parts))),
        "numpy": voter(
            lambda part, query: (part[1] - part[0] @ query[0]).argmin(),
            [(part, np.square(part).sum(axis=1) / 2) for part in parts],
        ),
    }


class Bench:
    def __init__(self, work, scale, stack, targets):
        self.work, self.scale, self.stack = work, scale, stack
        self.targets = targets

    def scaled(self, count):
        return max(2, round(count * self.scale))

    def store(self, model, classes, each, purpose="asked", looks=1):
        folder = self.work / f"{model.replace(':', '')}-{classes}-{each}-{looks}-{purpose}"
        if not folder.exists():
            with teachbox.open(folder, model) as box:
                for number in range(classes):
                    vectors = draw(number, each, box.store.model.dimension, looks=looks)
                    bursts = [Burst([NewExample(vector[None])]) for vector in vectors]
                    box.add(str(number), bursts, WHOLE_FRAME)
        return folder

    def open(self, folder, **settings):
        box = self.stack.enter_context(teachbox.open(folder, **settings))
        box.refit()
        return box

    def scan(self):
        each = self.scaled(5000)
        folder = self.store(VECTORS, 10, each)
        ours = {
            f"{rule}, c={segments}": asking(
                self.open(folder, rule=rule, segments=segments).classify
            )
            for rule in RULES
            for segments in (1, SEGMENTS, 200)
        }
        vectors = np.concatenate([draw(number, each) for number in range(10)])
        others = peers(vectors, np.arange(10).repeat(each))
        words = np.ones(vectors.size // 8, np.int64)
        times = race(ours | others | {"reading the bytes once": words.max})
        print_table([f"One query on {len(vectors):,} × {DIMENSION:,}", "ms"], times.items())
        for rule in RULES:
            time = times[f"{rule}, c={SEGMENTS}"]
            self.targets.at_least(f"{rule}: × FAISS", times["FAISS IndexFlatL2"] / time, 3)
            self.targets.at_least(f"{rule}: × best peer", min(map(times.get, others)) / time, 2.5)
            self.targets.at_most(f"{rule}: / reading", time / times["reading the bytes once"], 1.5)
            ratio = times[f"{rule}, c=200"] / times[f"{rule}, c=1"]
            self.targets.at_most(f"{rule}: c=200 / c=1", ratio, 1.25)

    def cores(self):
        each = self.scaled(5000)
        ask = asking(self.open(self.store(VECTORS, 10, each), segments=SEGMENTS).classify)
        words = np.ones(10 * each * DIMENSION // 8, np.int64)

        def ask_on_all():
            with mock.patch.dict(os.environ, OMP_NUM_THREADS=""):
                return race({"": ask})[""]

        def read(parts):  # many times over, so that starting the threads does not count
            pieces = np.array_split(words, parts)
            work = partial(map_in_parallel, lambda part: [part.max() for _ in range(50)], pieces)
            return race({"": work})[""] / 50

        scans, reads = (race({"": ask})[""], ask_on_all()), (read(1), read(core_count()))
        print_table(
            ["ms", "one core", f"{core_count()} cores"], [("query", *scans), ("reading", *reads)]
        )
        if reads[0] / reads[1] >= 1.5 * 1.1:
            self.targets.at_least("gain from more cores", scans[0] / scans[1], 1.5)
        else:
            self.targets.at_most("all cores: query / reading", scans[1] / reads[1], 1.5)

    def classes(self):
        many = self.scaled(1000)
        shapes = (10, many), (many, 10)
        times = race(
            {
                (rule, *shape): asking(self.open(self.store(VECTORS, *shape), rule=rule).classify)
                for rule in RULES
                for shape in shapes
            }
        )
        print_table(["Rule", "Classes", "Each", "ms"], [(*key, ms) for key, ms in times.items()])
        for rule in RULES:
            ratio = times[rule, *shapes[1]] / times[rule, *shapes[0]]
            self.targets.at_most(f"{rule}: many classes / few", ratio, 1.5)

    def shortlist(self):
        """Against the full scan, on classes with one to four looks, and on queries of any kind."""
        classes, rng = self.scaled(1000), np.random.default_rng(0)
        box = self.open(self.store(VECTORS, classes, 100, looks=4))
        words = np.ones(100 * classes * DIMENSION // 8, np.int64)
        numbers = rng.integers(1.1 * classes, size=self.scaled(3000))
        shares = rng.uniform(0.5, 1, (len(numbers), 1)).astype(np.float32)
        seen = np.array([draw(n, 1, seed=at + 1, looks=4)[0] for at, n in enumerate(numbers)])
        queries = shares * seen + (1 - shares) * seen[::-1]
        query = itertools.cycle(queries)
        times = race({"query": lambda: box.classify(next(query)), "reading once": words.max})
        print_table([f"{classes:,} classes of 100", "ms"], times.items())
        self.targets.at_most("query / reading", times["query"] / times["reading once"], 0.33)
        self.targets.at_least("% as the full scan", agreement(box, queries), 99.9)

    def teach(self):
        def teach_and_ask(box, label, vectors):
            box.teach(label, vectors)
            box.classify(vectors[0])

        times = {}
        for kind, each in itertools.product(("known", "new"), (50, self.scaled(5000))):
            with teachbox.open(self.store(VECTORS, 10, each, "taught")) as box:
                box.refit()
                taken = []
                for number in range(9):
                    label, vectors = f"{kind} {number}".removeprefix("known "), draw(number, 8)
                    taken.append(seconds(partial(teach_and_ask, box, label, vectors)))
                for _ in taken:
                    box.undo()
            times[kind, 10 * each] = 1000 * statistics.median(taken)
        rows = [(*key, ms) for key, ms in times.items()]
        print_table(["A take and the next answer: class", "Examples", "ms"], rows)
        for small, large in rows[:2], rows[2:]:
            self.targets.at_most(f"teach a {small[0]} class: large / small", large[2] / small[2], 2)

    def refit(self):
        shapes = (10, self.scaled(1000)), (self.scaled(1000), 100)
        rows = [(*shape, *python(REFIT, self.store("mobilenet", *shape))) for shape in shapes]
        print_table(["Refit, mobilenet: classes", "Each", "s", "MB more"], rows)
        self.targets.at_most("s to refit 10,000", rows[0][2], 5)
        self.targets.at_most("MB more to refit 10,000", rows[0][3], 150)


PARTS = Bench.scan, Bench.cores, Bench.classes, Bench.shortlist, Bench.teach, Bench.refit


def add_arguments(parser):
    parser.add_argument("--scale", type=float, default=1, help="of the stores, for a smoke run")
    parser.add_argument("--work", type=Path, help="a folder that keeps the stores between runs")


def run(arguments, targets):
    with ExitStack() as stack:
        work = arguments.work or arguments.scratch
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(work, arguments.scale, stack, targets)
        for part in arguments.parts:
            part(bench)
