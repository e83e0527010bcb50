from pathlib import Path

import numpy as np
import pytest

import teachbox
from teachbox.evaluation.results import Suspect
from teachbox.evaluation.suspect_takes import by_take
from teachbox.store import Burst, NewExample
from tools.kit import command


@pytest.mark.parametrize(
    ("bursts", "doubted", "sizes"),
    [([8], 5, [8]), ([8], 4, [1] * 4), ([1] * 8, 7, [8]), ([1] * 8, 5, [1] * 5)],
)
def test_a_take_is_one_suspect_if_most_of_it_is(bursts, doubted, sizes):
    example = NewExample(np.float32([[0, 1]]))
    with teachbox.open("store", "vectors:2") as box:
        take = box.store.add("cup", [Burst([example] * size) for size in bursts])
        examples = box.store.examples(take.id)[:doubted]
        suspects = [Suspect(each.id, take.id, "cup", "key", 1.0) for each in examples]
        assert [size for _, size in by_take(box.store, suspects)] == sizes


def test_evaluate_lists_a_wrong_take_once():
    random = np.random.default_rng(0)

    def around(axis, count):
        return list(np.float32(np.eye(8)[axis] + random.normal(0, 0.02, (count, 8))))

    with teachbox.open(Path("store"), "vectors:8") as box:
        for _ in range(5):
            box.teach("cup", around(0, 6))
            box.teach("key", around(1, 6))
        wrong = box.teach("cup", around(1, 3))
    printed = command.teachbox("evaluate", "--store", "store").stdout
    assert printed.count('"cup" looks like "key"') == 1
    assert f"take {wrong.id} of 3" in printed
