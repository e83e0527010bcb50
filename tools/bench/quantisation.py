"""What one byte a coordinate costs in accuracy, against the same rule on floats."""

import zlib

import numpy as np

from teachbox import extractors
from teachbox.core.region import WHOLE_FRAME
from teachbox.index.building import RULES, IndexBuilder
from teachbox.index.classifier import best_class
from teachbox.media.images import crop_and_resize, load_picture
from teachbox.rules.training_set import TrainingSet
from teachbox.scan.layout import ScanResult
from teachbox.store.codec import Codec
from teachbox.store.snapshot import Entry
from tools.kit.datasets import PHOTO_SETS, photo_set
from tools.kit.report import print_table

TAUGHT, SEEDS = 20, 3


def training_set_of(vectors, labels, taught):
    entries = [
        Entry(n, str(n), str(labels[n]), str(n), str(n), 1, zlib.crc32(str(n).encode()))
        for n in taught
    ]
    return TrainingSet(entries, lambda numbers: vectors[list(numbers)])


def answers_on_floats(builder, training_set, queries):
    """The rule's own mathematics, with nothing rounded or clipped, and numpy for the kernel."""
    classifier = builder.fit(training_set)
    rule, class_stats = classifier.rule, np.array(classifier.class_stats)
    codes = np.concatenate(
        [rule.encode_rows(batch, class_stats).codes for batch in training_set.batches()]
    )
    starts = np.searchsorted(training_set.row_classes, range(len(training_set.labels)))
    for vector in queries:
        query = rule.encode_query(vector)
        squares = np.add.reduceat(np.square(codes - query.codes), classifier.bounds[:-1], axis=1)
        by_class = np.split(squares, starts[1:])
        rows = np.array([part.argmin(axis=0) for part in by_class]) + starts[:, None]
        least = np.minimum.reduceat(squares, starts)[..., None]
        found = ScanResult(least, rows, classifier.blocks, len(starts))
        scores = rule.score(query, found, classifier.terms).scores
        yield training_set.labels[best_class(scores, training_set.labels, vector)]


def accuracies(extractor, rule, vectors, labels, seed):
    """Per cent right on floats, and on the bytes of both the catalogue and the segment file."""
    order = np.random.default_rng(seed).permutation(len(labels))
    taught = np.concatenate([order[labels[order] == label][:TAUGHT] for label in np.unique(labels)])
    tested = np.setdiff1d(order, taught)
    builder = IndexBuilder.checked(
        extractor.identity, extractor.tuning, rule, patch_grids=extractor.patch_grids
    )
    codec = Codec(extractor.identity)
    on_floats = list(
        answers_on_floats(builder, training_set_of(vectors, labels, taught), vectors[tested])
    )
    classifier = builder.fit(training_set_of(codec.decode(codec.encode(vectors)), labels, taught))
    on_bytes = [classifier.classify(vector).best for vector in vectors[tested]]
    return [100 * np.mean(labels[tested] == answers) for answers in (on_floats, on_bytes)]


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")


def run(arguments, targets):
    extractor = extractors.load(arguments.model)
    results = {rule: [] for rule in RULES}
    for name in PHOTO_SETS:
        photos = photo_set(arguments.data, name)
        labels = np.array([label for label, paths in photos.items() for _ in paths])
        pictures = (load_picture(path) for paths in photos.values() for path in paths)
        vectors = np.array(
            [extractor.embed(crop_and_resize(p, WHOLE_FRAME, extractor.size)) for p in pictures]
        )
        for rule, figures in results.items():
            figures += [accuracies(extractor, rule, vectors, labels, seed) for seed in range(SEEDS)]
    rows = []
    for rule, figures in results.items():
        on_floats, on_bytes = np.mean(figures, axis=0)
        rows.append((rule, f"{on_floats:.2f}", f"{on_bytes:.2f}"))
        targets.at_most(f"{rule}: points lost", on_floats - on_bytes, 0.5)
    print_table(["Accuracy %", "floats", "bytes"], rows)
