"""Reproduce the paper's table for CIFAR-10, with int8 SqueezeNet and Inception and `--rule vote`.

DATA holds data/images/{cifar10,cifar10-lossless}.tar.xz, the flowers and rubbish photos, and
models/squeezenet1.0-caffe.onnx. WORK keeps the networks and embeddings for the next run.
"""

import os
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import teachbox
from teachbox import extractors
from teachbox.core.region import WHOLE_FRAME
from teachbox.media.images import crop_and_resize, load_picture
from tools.kit.report import print_table
from tools.models import squeezenet_stand_in as stand_in
from tools.models.convert_inception import convert

SEGMENTS = (1, 5, 20, 100, 200)
PAPER = {1: (68.4, 70.7, 74.7, 68.9, 62.3), 5: (72.8, 74.8, 75.7, 69.5, 63.7)}
INCEPTION_SEGMENTS = (1, 4, 16, 64, 256)
INCEPTION_PAPER = {1: (85.2, 86.5, 87.8, 86.5, 83.5), 5: (86.9, 87.6, 87.6, 86.7, 84.6)}
SUBSET_TAUGHT = 300  # a class; the rest of the lossless subset is tested
CHUNK = 1000


def stand_in_manifests(data, work):
    """The float and the int8 network. The int8 one is calibrated on photos, not on CIFAR-10."""
    caffe = data / "models" / "squeezenet1.0-caffe.onnx"
    images = data / "data" / "images"
    photos = [p for name in ("flowers", "rubbish") for p in sorted(images.glob(f"{name}/*/*.jpg"))]
    makers = {
        "float": lambda: stand_in.float_network(caffe),
        "int8": lambda: stand_in.int8_network(caffe, photos[::10]),
    }
    for kind, make in makers.items():
        if not (work / f"{kind}.toml").exists():
            content = make().SerializeToString()
            (work / f"{kind}.onnx").write_bytes(content)
            stand_in.write_manifest(work / f"{kind}.toml", content, file=f"{kind}.onnx")
    return [str(work / f"{kind}.toml") for kind in makers]


def read_archive(path):
    """Each picture's bytes, by its path below the top folder and without its suffix."""
    with tarfile.open(path, "r|xz") as archive:
        return {
            member.name.partition("/")[2].rpartition(".")[0]: archive.extractfile(member).read()
            for member in archive
            if member.name.endswith((".jpg", ".png"))
        }


def embed(model, pictures, cache):
    """A vector for each name. A run that is stopped goes on from its last chunk."""
    extractor = extractors.load(model)
    names, chunks = sorted(pictures), []
    for start in range(0, len(names), CHUNK):
        path = Path(f"{cache}-{extractor.identity.fingerprint[:8]}-{start}.npy")
        if not path.exists():
            print(f"Embedding {cache.name}: {start:,} of {len(names):,}", file=sys.stderr)
            frames = (load_picture(pictures[name]) for name in names[start : start + CHUNK])
            np.save(
                path,
                [extractor.embed(crop_and_resize(f, WHOLE_FRAME, extractor.size)) for f in frames],
            )
        chunks.append(np.load(path))
    return dict(zip(names, np.concatenate(chunks), strict=True))


def label_of(name):
    return name.split("/")[-2]


def accuracies(vectors, is_taught, settings):
    """Per cent right on the pictures not taught, for each (k, segments)."""
    tested = [name for name in vectors if not is_taught(name)]
    queries = np.array([vectors[name] for name in tested])
    with tempfile.TemporaryDirectory() as store:
        with teachbox.open(store, f"vectors:{queries.shape[1]}", rule="vote") as box:
            for label in sorted(set(map(label_of, vectors))):
                names = [name for name in vectors if is_taught(name) and label_of(name) == label]
                box.teach(label, np.array([vectors[name] for name in names]))
        for k, segments in settings:
            with teachbox.open(store, rule="vote", segments=segments, k=k) as box:
                answers = (box.classify(query).best for query in queries)
                right = [a == label_of(name) for a, name in zip(answers, tested, strict=True)]
            yield 100 * float(np.mean(right))


def number_of(name):
    return int(name.rpartition("/")[2])


def beside_paper(title, vectors, is_taught, paper, segments):
    """Returns the accuracy for each (k, segments)."""
    settings = [(k, c) for k in paper for c in segments]
    ours = dict(zip(settings, accuracies(vectors, is_taught, settings), strict=True))
    rows = []
    for k, figures in paper.items():
        rows.append([f"{k}-NN, paper", *figures])
        rows.append([f"{k}-NN, teachbox", *(ours[k, c] for c in segments)])
    print_table([f"Accuracy %, {title}", *(f"c={c}" for c in segments)], rows)
    return ours


def subset_table(variants):
    rows = [
        [
            title,
            *accuracies(vectors, lambda name: number_of(name) < SUBSET_TAUGHT, [(1, 1), (1, 20)]),
        ]
        for title, vectors in variants.items()
    ]
    print_table(["Accuracy %, 1-NN, 3,000 taught", "c=1", "c=20"], rows)


def add_arguments(parser):
    parser.add_argument("work", type=Path)
    parser.add_argument("--zoo", action="store_true", help="use the model squeezenet as int8")


def inception(arguments, targets):
    """On the first 1,500 lossless pictures, of which two thirds are taught."""
    images = arguments.data / "data" / "images"
    if not (weights := arguments.work / "inception-int8.onnx").exists():
        convert([images / "flowers", images / "rubbish"], weights)
    os.environ["TEACHBOX_MODELS"] = str(arguments.work)
    lossless = read_archive(images / "cifar10-lossless.tar.xz")
    some = {name: picture for name, picture in lossless.items() if number_of(name) < 150}
    vectors = embed("inception", some, arguments.work / "inception")
    figures = INCEPTION_PAPER, INCEPTION_SEGMENTS
    beside_paper("Inception, 1,000 taught", vectors, lambda name: number_of(name) < 100, *figures)


def squeezenet(arguments, targets):
    work = arguments.work
    floats, int8 = stand_in_manifests(arguments.data, work)
    if arguments.zoo:
        int8 = "squeezenet"
    images = arguments.data / "data" / "images"
    jpeg = read_archive(images / "cifar10.tar.xz")
    lossless = read_archive(images / "cifar10-lossless.tar.xz")
    same_as_jpeg = {name: jpeg[f"train/{name}"] for name in lossless}

    full = embed(int8, jpeg, work / "full")
    subset = {
        "float, lossless": embed(floats, lossless, work / "lossless"),
        "int8, lossless": embed(int8, lossless, work / "lossless"),
        "float, JPEG": embed(floats, same_as_jpeg, work / "jpeg"),
        "int8, JPEG": {name: full[f"train/{name}"] for name in sorted(lossless)},
    }
    title = "SqueezeNet, 50,000 JPEGs taught"
    ours = beside_paper(title, full, lambda name: name.startswith("train/"), PAPER, SEGMENTS)
    targets.at_least("Points that c=20 gains over c=1 at 1-NN", ours[1, 20] - ours[1, 1], 5)
    subset_table(subset)


PARTS = squeezenet, inception


def run(arguments, targets):
    arguments.work.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        part(arguments, targets)
