import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import teachbox as api
from teachbox.demo.scenes import LABELS
from teachbox.evaluation import cross_validation, evaluate
from tests.drawn import save_views
from tests.index.stores import DIMENSION, cluster
from tools.kit.command import refusal, teachbox


@pytest.fixture
def box():
    with api.open("store", f"vectors:{DIMENSION}") as box:
        yield box


def teach_takes(box, label, number, takes=4, size=5):
    for seed in range(takes):
        box.teach(label, cluster(number, size, sum(label.encode()) + 1000 * seed))


def test_near_copies_are_left_out_together(box):
    for take in range(20):  # the labels mean nothing, so only a leak could beat chance
        box.teach("ab"[take % 2], cluster(take, 10, noise=0.01))
    report = evaluate(box)
    assert report.tested == 200
    assert report.accuracy < 0.8


def test_exact_copies_are_not_tested(box):
    for number in 0, 1, 0, 1:
        box.teach(str(number), cluster(number, 3))
    assert evaluate(box).accuracy is None


def test_the_two_classes_that_are_mixed_up_are_named(box):
    for label, number in ("cup", 0), ("mug", 0), ("key", 1), ("pen", 2):
        teach_takes(box, label, number)
    report = evaluate(box, sweep=True)
    assert report.confusion["key"] == {"key": 20}
    assert report.sweep[report.segments] == report.accuracy
    assert list(report.sweep) == [1, 2, 4, 16, 64]
    [mix_up] = [advice for advice in report.advice if "mixed up" in advice]
    assert '"cup" and "mug"' in mix_up


def test_a_mislabelled_example_is_found(box):
    for label, number in ("cup", 0), ("key", 1), ("pen", 2):
        teach_takes(box, label, number)
    mislabelled = box.teach("cup", cluster(1, 1, seed=7))
    [suspect] = evaluate(box).suspects
    assert suspect[:4] == (box.store.examples(mislabelled.id)[0].id, mislabelled.id, "cup", "key")


def test_a_class_of_one_take_is_split_by_file_or_not_tested(box):
    box.teach("many", cluster(0, 10))
    box.teach("one", cluster(1, 1))
    report = evaluate(box)
    assert report.confusion == {"many": {"many": 10}}
    assert 'Teach "one" again' in report.advice[0]
    assert 'Most of "many"' in report.advice[-1]


def test_an_import_is_not_tested_against_one_later_photo(box):
    for number in 0, 1:
        box.teach(str(number), cluster(number, 30))
    box.teach("0", cluster(1, 1, seed=1))
    assert evaluate(box).confusion["0"] == {"0": 30, "1": 1}


def test_a_large_store_is_tested_in_part(box, monkeypatch):
    monkeypatch.setattr(cross_validation, "MAX_ROWS", 100)
    teach_takes(box, "large", 0, size=100)
    teach_takes(box, "small", 1)
    report = evaluate(box)
    assert report.confusion == {"large": {"large": 80}, "small": {"small": 20}}


def test_the_command_prints_and_draws(box, tmp_path):
    for number, label in enumerate(["<b>&", "[red]猫", "7"]):
        teach_takes(box, label, number)
    text = teachbox("evaluate", "--store", "store", "--plot", "plot.svg").stdout
    assert "100.0% of 60 examples" in text
    assert "[red]猫" in text
    assert "<b>&" in {element.text for element in ElementTree.parse("plot.svg").iter()}
    result = teachbox("evaluate", "--store", "store", "--json", "--plot", "plot.png")
    assert json.loads(result.stdout)["confusion"]["7"] == {"7": 20}
    with Image.open("plot.png") as picture:
        assert np.ptp(np.asarray(picture)) > 200
    assert ".png" in refusal("evaluate", "--store", "store", "--plot", "plot.txt")


def test_a_store_with_nothing_to_test(box):
    assert "empty" in refusal("evaluate", "--store", "store")
    box.teach("one", cluster(0, 1))
    assert "second take" in teachbox("evaluate", "--store", "store", "--plot", "plot.png").stdout


def test_on_a_folder(tmp_path):
    first, second, untaught = LABELS[:3]
    files = {label: save_views(tmp_path / "test" / label, label, 6) for label in LABELS[:3]}
    with api.open("photos") as box:
        for label in first, second:
            box.teach(label, files[label][:4])
        right = sum(box.classify(p).best == c for c in (first, second) for p in files[c][4:])
    (tmp_path / "test" / first / "broken.jpg").write_text("no picture")

    result = teachbox("evaluate", "test", "--store", "photos", "--json", status=1)

    report = json.loads(result.stdout)
    assert (report["tested"], report["accuracy"]) == (4, right / 4)
    assert report["sweep"][str(report["segments"])] == report["accuracy"]
    assert report["untaught"] == {untaught: 6}
    assert "8 files that had been taught" in report["advice"][-1]
    assert "broken.jpg" in result.stderr
