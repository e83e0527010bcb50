"""Trying another model on a store's crops or clips, without migrating it."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from teachbox.box import Box
from teachbox.core.arrays import Vectors
from teachbox.errors import InputError
from teachbox.evaluation.cross_validation import cross_validate, sampled_units
from teachbox.evaluation.report import Report
from teachbox.extractors import Extractor
from teachbox.index.building import IndexBuilder
from teachbox.pipeline import modality_for
from teachbox.pipeline.base import Modality
from teachbox.pipeline.teaching import sample_from_media
from teachbox.rules.training_set import Reader
from teachbox.store.codec import Codec
from teachbox.store.snapshot import Entry
from teachbox.util.parallel import in_parallel
from teachbox.util.timing import seconds_for

_TIMED = 9  # examples


class Figures(NamedTuple):
    model: str
    accuracy: float | None  # None if no class has two takes
    unknown: float | None
    embed_ms: float  # on this board
    bytes_each: int  # of a stored vector


class Trial(NamedTuple):
    """Both models are tested on the same examples, with the same takes left out."""

    now: Figures
    other: Figures
    tested: int
    migrate_seconds: float


def try_model(box: Box, other: Extractor, on_progress: Callable[[int, int], None]) -> Trial:
    store, params = box.store, box.index.builder.params
    if other.identity.medium != store.model.medium or store.model.medium == "vector":
        raise InputError(
            f"A store for {store.model.name} holds nothing that {other.identity.name} can embed."
        )
    classes = sampled_units(box, Report.begin(box))
    entries, modality = list(chain(*chain(*classes))), modality_for(other)

    def embed(modality: Modality, entry: Entry) -> Vectors | None:
        sample = sample_from_media(modality, store.media(entry.id))
        return np.array([sample.vector]) if sample else None

    vectors, started = {}, time.perf_counter()
    for done, (entry, outcome) in enumerate(in_parallel(partial(embed, modality), entries), 1):
        if (vector := outcome.result()) is not None:
            vectors[entry.number] = vector
        on_progress(done, len(entries))
    if not vectors:
        raise InputError(f"The store {store.folder} has no crops or clips to try a model on.")
    seconds = (time.perf_counter() - started) * sum(box.classes().values()) / len(entries)

    def embedded(numbers: Iterable[int]) -> Vectors:
        return np.concatenate([vectors[number] for number in numbers])

    def as_seen(numbers: Iterable[int]) -> Vectors:
        return np.concatenate([store.vectors([number])[:1] for number in numbers])

    # Augmented views are left out on both sides.
    kept = ([[e._replace(views=1) for e in u if e.number in vectors] for u in c] for c in classes)
    classes = [list(filter(None, units)) for units in kept]
    timed = [entry for entry in entries if entry.number in vectors][:_TIMED]

    def figures(builder: IndexBuilder, modality: Modality, read: Reader) -> tuple[Figures, int]:
        report, model = Report.begin(box), builder.params.model
        cross_validate({report.segments: builder}, classes, read, report)
        took = 1000 * median(seconds_for(partial(embed, modality, entry)) for entry in timed)
        shares = report.accuracy, report.unknown_share
        return Figures(model.name, *shares, took, Codec(model).vector_size), report.tested

    settings = box.index.builder.rule, None, params.k, params.sensitivity, other.patch_grids
    builder = IndexBuilder.checked(other.identity, other.tuning, *settings)
    now, tested = figures(box.index.builder, box.modality, as_seen)
    return Trial(now, figures(builder, modality, embedded)[0], tested, seconds)
