from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teachbox.scan.layout import segment_bounds
from tests.index.stores import cluster, fitted


def float_votes(classes, query, segments, k):
    vectors = np.concatenate(list(classes.values()))
    labels = np.repeat(list(classes), [len(rows) for rows in classes.values()])
    starts = segment_bounds(len(query), segments)[:-1]
    distances = np.add.reduceat(np.square(vectors - query), starts, axis=1)
    return Counter(labels[distances.argsort(axis=0)[:k]].ravel().tolist()), distances


@given(seed=st.integers(0, 1000), segments=st.integers(1, 4), k=st.integers(1, 40))
def test_scores_are_the_shares_of_the_vote(seed, segments, k):
    random = np.random.default_rng(seed)
    classes = {
        label: random.integers(-127, 128, (n, 23))
        for label, n in zip("abc", (3, 9, 20), strict=True)
    }
    classes["a"][:2] = [[-127], [127]]  # so that a byte holds each value exactly
    query = random.integers(-127, 128, 23)
    votes, distances = float_votes(classes, query, segments, k)
    edge = np.sort(distances, axis=0)[k - 1 : k + 1]
    if len(edge) < 2 or (edge[0] != edge[1]).all():
        scores = fitted(classes, "vote", segments=segments, k=k).classify(query.astype("f4")).scores
        assert scores == pytest.approx({label: votes[label] / votes.total() for label in classes})


@pytest.mark.parametrize("k", [1, 3])
def test_ties_favour_no_class_and_repeat(k):
    same = cluster(0, 1)
    classes = {"a": same.repeat(3, 0), "b": same.repeat(30, 0), "c": same.repeat(5, 0)}
    classifier = fitted(classes, "vote", segments=5, k=k)
    reordered = fitted(dict(reversed(classes.items())), "vote", segments=5, k=k)
    queries = cluster(0, 600, seed=1)
    answers = [classifier.classify(query).best for query in queries]
    assert answers == [reordered.classify(query).best for query in queries]
    assert all(160 < count < 240 for count in Counter(answers).values())


def accuracy(draw, segments, trials=60):
    """With one example a class, drawn afresh for each trial."""
    right = 0
    for _ in range(trials):
        classifier = fitted({"0": [draw(0)], "1": [draw(1)]}, "vote", segments=segments)
        right += sum(classifier.classify(draw(label)).best == str(label) for label in (0, 1) * 2)
    return right / (4 * trials)


@pytest.mark.parametrize("spike", [30, 1e6])
def test_segments_win_against_rare_spikes(spike):
    random, dimension, period = np.random.default_rng(0), 2000, 10

    def draw(label):
        signal = label * (np.arange(dimension) % period == 0)
        return (signal + spike * (random.random(dimension) < 0.005)).astype(np.float32)

    assert accuracy(draw, dimension // period) > 0.98
    assert accuracy(draw, 1) < 0.65


def test_single_coordinates_decide_though_most_of_them_tie():
    random, dimension = np.random.default_rng(0), 4000

    def draw(label):
        signal = label * (np.arange(dimension) % 200 == 0)
        return (signal + 30 * (random.random(dimension) < 0.001)).astype(np.float32)

    # A tie is shared, and not drawn by lot, so the few coordinates that differ still decide.
    assert accuracy(draw, dimension, trials=20) > 0.95


def test_segments_do_not_win_against_flipped_signs():
    random = np.random.default_rng(0)
    centres = random.choice([-1, 1], (2, 400))

    def draw(label):
        return (centres[label] * random.choice([-1, 1], 400, p=[0.33, 0.67])).astype(np.float32)

    whole = accuracy(draw, 1, trials=200)
    assert whole > 0.85
    assert all(accuracy(draw, segments, trials=200) < whole for segments in (10, 50))


def test_a_byte_costs_at_most_half_a_point():
    def skewed(number, count, seed):
        return np.exp(0.6 * cluster(number, count, seed, noise=2.0, dimension=200))

    classes = {str(number): skewed(number, 40, 0) for number in range(5)}
    classifier = fitted(classes, "vote", segments=1)
    lost = 0
    for number, label in enumerate(classes):
        for query in skewed(number, 400, 1):
            lost += label in float_votes(classes, query, 1, 1)[0]
            lost -= classifier.classify(query).best == label
    assert lost <= 0.005 * 2000
