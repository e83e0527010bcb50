"""A store of many classes scans only the few whose centroids are nearest."""

import numpy as np
import pytest

import teachbox
from teachbox.index.classifier import SHORTLIST
from tests.index.stores import DIMENSION, cluster, fitted, teach
from tools.kit.agreement import agreement

CLASSES, EACH = 300, 25


@pytest.fixture
def box():
    with teachbox.open("store", f"vectors:{DIMENSION}") as box:
        for number in range(CLASSES):
            teach(box.store, str(number), cluster(number, EACH))
        box.refit()
        yield box


def test_it_answers_as_the_full_scan_does(box):
    queries = np.concatenate([cluster(number, 1, seed=1, noise=0.8) for number in range(400)])
    assert agreement(box, queries) == 100
    answer = box.classify(cluster(170, 1, seed=1)[0])
    assert (answer.label, answer.nearest[0].label, len(answer.scores)) == ("170", "170", CLASSES)
    assert sum(answer.scores.values()) == pytest.approx(1)
    assert np.count_nonzero(list(answer.scores.values())) <= SHORTLIST


def test_a_class_with_several_looks_is_found_by_each(box):
    looks = range(1000, 1004)
    teach(box.store, "mixed", np.concatenate([cluster(n, 1 + 8 * (n % 4)) for n in looks]))
    queries = np.concatenate([cluster(number, 5, seed=1, noise=0.2) for number in looks])
    assert agreement(box, queries) == 100


def test_edits_count_before_the_next_refit(box):
    def label(number):
        return box.classify(cluster(number, 1, seed=1)[0]).label

    box.forget("3")
    teach(box.store, "new", cluster(999, 5))
    box.rename("150", "renamed")
    teach(box.store, "7", cluster(7, 3, seed=2))
    assert list(map(label, (3, 999, 150, 7, 199))) == [None, "new", "renamed", "7", "199"]
    for number in range(10, CLASSES):
        box.forget(str(number) if number != 150 else "renamed")
    assert list(map(label, (999, 7, 199))) == ["new", "7", None]


def test_vote_and_small_stores_are_scanned_whole():
    many = {str(number): cluster(number, EACH) for number in range(CLASSES)}
    assert fitted(many).centroids
    assert not fitted(many, "vote").centroids
    assert not fitted({label: many[label] for label in list(many)[:40]}).centroids
