"""The photo sets: their files, their embeddings, and boxes taught from them."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.store import Burst, NewExample

PHOTO_SETS = "hand-signs", "rubbish", "rock-paper-scissors", "flowers"


class Labelled(NamedTuple):
    vectors: np.ndarray
    classes: np.ndarray  # numbered from 0

    def pick(self, rows):
        return Labelled(self.vectors[rows], self.classes[rows])


class Answers(NamedTuple):
    best: np.ndarray
    known: np.ndarray
    confidence: np.ndarray


def photo_set(data, name):
    """The paths of each class of one of PHOTO_SETS; `data` is the folder that holds data/images."""
    folders = sorted(Path(data, "data", "images", name).iterdir())
    return {folder.name: sorted(folder.iterdir()) for folder in folders if folder.is_dir()}


def mosaic(data, width, height):
    """Small photos side by side, with the grain that makes a real JPEG large."""
    paths = iter([path for paths in photo_set(data, "flowers").values() for path in paths])
    canvas = Image.new("RGB", (width, height))
    for top in range(0, height, 600):
        for left in range(0, width, 800):
            canvas.paste(Image.open(next(paths)).resize((800, 600)), (left, top))
    grain = np.random.default_rng(0).normal(0, 3, (height, width, 1))
    return (np.asarray(canvas) + grain).clip(0, 255).astype(np.uint8)


@contextmanager
def empty_box(model, **options):
    with tempfile.TemporaryDirectory() as folder, teachbox.open(folder, model, **options) as box:
        yield box


def embed_sets(data, model):
    with empty_box(model) as box:
        return {name: embed_folders(box, photo_set(data, name).values()) for name in PHOTO_SETS}


def embed_folders(box, folders):
    parts = [box.embed_many(paths, patches=True) for paths in folders]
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


def camera_frames(data):
    """Each hand sign's last photo, which benchmarks don't teach, at 640×480."""
    unseen = [paths[-1] for paths in photo_set(data, "hand-signs").values()]
    return [np.asarray(Image.open(path).convert("RGB").resize((640, 480))) for path in unseen]
