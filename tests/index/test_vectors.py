"""Callers' own vectors, of any length and scale."""

import numpy as np
import pytest

from tests.index.stores import cluster, fitted

RULES = ["learned", "vote"]

pytestmark = pytest.mark.filterwarnings("error")


def share_right(classifier, classes):
    return np.mean(
        [
            classifier.classify(q.astype("f4")).label == c
            for c, rows in classes.items()
            for q in rows
        ]
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dimension", [1, 2, 31, 32, 301])
@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-30, 0), (1, 0), (1e30, 0), (1, 1000), (1, -1000)]
)
def test_any_length_and_scale(rule, dimension, scale, offset):
    def classes(seed):
        clusters = (cluster(n, 20, seed, noise=0.02, dimension=dimension) for n in (0, 2, 3))
        return {str(n): rows * scale + offset for n, rows in enumerate(clusters)}

    assert share_right(fitted(classes(0), rule), classes(1)) >= 0.9


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dimension", [1, 40])
@pytest.mark.parametrize("taught", [[0], [0, 0], [3e38, -3e38], [1e-44, 0], [1, 1]])
def test_extremes_give_finite_scores(rule, dimension, taught):
    classifier = fitted({str(n): np.full((1, dimension), v) for n, v in enumerate(taught)}, rule)
    for value in 0, 1e-44, 1, -3e38:
        scores = classifier.classify(np.full(dimension, value, np.float32)).scores
        assert sum(scores.values()) == pytest.approx(1)


@pytest.mark.parametrize("dimension", [3, 64])
def test_classes_may_differ_in_length_alone(dimension):
    random = np.random.default_rng(0)

    def classes():
        return {str(size): random.normal(size, 0.5, (15, dimension)) for size in (0, 5, 10)}

    assert share_right(fitted(classes()), classes()) == 1


def test_a_coordinate_in_large_units_does_not_drown_the_others():
    random = np.random.default_rng(0)

    def classes():
        return {str(t): random.normal([101_000, t], [900, 0.5], (30, 2)) for t in (18, 24)}

    assert share_right(fitted(classes()), classes()) > 0.95


def test_one_glitch_does_not_flatten_the_rest():
    classes = {str(n): cluster(n, 20, noise=0.1, dimension=3) for n in range(3)}
    glitched = {label: rows.copy() for label, rows in classes.items()}
    glitched["0"][0, 0] = 1e9
    assert share_right(fitted(glitched), classes) > 0.95


def test_a_class_may_lie_in_several_places():
    random = np.random.default_rng(0)
    corners = {"same": [[0, 0], [1, 1]], "other": [[0, 1], [1, 0]]}

    def classes():
        return {label: random.normal(at * 10, 0.1) for label, at in corners.items()}

    assert share_right(fitted(classes()), classes()) == 1


def test_far_measurements_are_unknown():
    random = np.random.default_rng(0)
    classifier = fitted({str(at): random.normal(at, 1, (20, 3)) for at in (0, 10)})
    for far in [40, 40, 40], [0, 0, -1e9]:
        assert classifier.classify(np.array(far, np.float32)).label is None
