"""Stores of plain vectors, and clusters to teach them."""

import numpy as np

from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning
from teachbox.index.building import IndexBuilder
from teachbox.rules.training_set import TrainingSet
from teachbox.store import Burst, NewExample
from teachbox.store.snapshot import Entry

DIMENSION = 65


def vector_model(dimension=DIMENSION):
    return ModelIdentity(f"vectors:{dimension}", f"{dimension}", "vector", (dimension,))


def cluster(number, count, seed=0, *, noise=0.5, dimension=DIMENSION):
    centre = np.random.default_rng(number).normal(size=dimension)
    scatter = np.random.default_rng([number, seed, 1]).normal(size=(count, dimension))
    return (centre + noise * scatter).astype(np.float32)


def teach(store, label, vectors):
    return store.add(label, [Burst([NewExample(vector[None])]) for vector in vectors])


def fitted(classes, rule="learned", **settings):
    """A classifier of {label: vectors}, with no store."""
    vectors = np.concatenate([np.asarray(rows, np.float32) for rows in classes.values()])
    labels = [label for label, rows in classes.items() for _ in rows]
    entries = [Entry(n, str(n), label, label, str(n), 1, n) for n, label in enumerate(labels)]
    builder = IndexBuilder.checked(vector_model(vectors.shape[1]), Tuning(), rule, **settings)
    return builder.fit(TrainingSet(entries, lambda numbers: vectors[list(numbers)]))
