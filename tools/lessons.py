"""What the accuracy benchmarks share: embedded photo sets, and boxes taught from them."""

import argparse
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.store import Burst, NewExample
from tools.benchkit import PHOTO_SETS, photo_set


class Labelled(NamedTuple):
    vectors: np.ndarray
    classes: np.ndarray  # numbered from 0

    def pick(self, rows):
        return Labelled(self.vectors[rows], self.classes[rows])


class Answers(NamedTuple):
    best: np.ndarray
    known: np.ndarray
    confidence: np.ndarray


def parser(description):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds data/images")
    parser.add_argument("--model", default="mobilenet")
    return parser


@contextmanager
def empty_box(model, **options):
    with tempfile.TemporaryDirectory() as folder, teachbox.open(folder, model, **options) as box:
        yield box


def embed_sets(data, model):
    with empty_box(model) as box:
        return {name: embed_folders(box, photo_set(data, name).values()) for name in PHOTO_SETS}


def embed_folders(box, folders):
    parts = [box.embed_many(paths) for paths in folders]
    return Labelled(np.concatenate(parts), np.arange(len(parts)).repeat(list(map(len, parts))))


def split(photos, counts, random, tested=30):
    """So many examples of each class to teach, and others to test on."""
    rows = [random.permutation(np.flatnonzero(photos.classes == c)) for c in range(len(counts))]
    taught = [own[:count] for own, count in zip(rows, counts, strict=True)]
    unseen = [own[-tested:] for own, count in zip(rows, counts, strict=True) if count]
    return photos.pick(np.concatenate(taught)), photos.pick(np.concatenate(unseen))


def add_photos(box, label, vectors):
    """As if each had been taught as a photo, without embedding it again."""
    box.add(label, [Burst([NewExample(row[None])]) for row in vectors], WHOLE_FRAME)


@contextmanager
def taught_box(model, examples):
    with empty_box(model) as box:
        for number in np.unique(examples.classes):
            add_photos(box, str(number), examples.vectors[examples.classes == number])
        box.refit()
        yield box


def answers(predictions):
    rows = [(int(each.best), each.label is not None, each.confidence) for each in predictions]
    return Answers(*map(np.array, zip(*rows, strict=True)))


def percent(hits):
    return 100 * float(np.mean(hits))
