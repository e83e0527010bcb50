"""The page's advice tests only enough examples, yet checks every label."""

import pytest

import teachbox
from teachbox.evaluation import cross_validation, evaluate
from tests.index.stores import DIMENSION, cluster, teach


@pytest.fixture(autouse=True)
def few_are_enough(monkeypatch):
    monkeypatch.setattr(cross_validation, "_ENOUGH", 50)


def taught(**settings):
    """Ten classes of 20 takes, each with one more that belongs to the next class."""
    box = teachbox.open("store", f"vectors:{DIMENSION}", **settings)
    for number in range(10):
        for vector in *cluster(number, 20), *cluster((number + 1) % 10, 1, seed=1):
            teach(box.store, str(number), [vector])
    return box


def test_it_finds_the_same_wrong_labels():
    with taught() as box:
        whole, brief = evaluate(box), evaluate(box, brief=True)
    assert (whole.tested, brief.tested, len(brief.suspects)) == (210, 50, 10)
    assert {each[:4] for each in brief.suspects} == {each[:4] for each in whole.suspects}


def test_a_rule_that_cant_screen_tests_everything():
    with taught(rule="vote") as box:
        assert evaluate(box, brief=True).tested == 210
