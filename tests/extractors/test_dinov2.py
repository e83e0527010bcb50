"""The large model, and what a model `beside` another and a `slow` one bring."""

import json
import threading
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import teachbox
from teachbox.errors import ModelError
from teachbox.extractors import load
from teachbox.live import events
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.media.images import crop_and_resize
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.read_ahead import read_ahead
from tests.controls.rig import THINGS, Camera
from tests.drawn import save_views, view, views
from tests.extractors.networks import tiny_onnx, write_model
from tools.kit import command
from tools.kit.waiting import eventually


def test_its_vector_holds_mobilenets_between_its_token_and_its_patches():
    crop = crop_and_resize(view("mug"), teachbox.Region(0, 0, 1, 1), (224, 224))
    both, small = load("dinov2"), load("mobilenet")
    assert both.identity.tap_sizes == (384, *small.identity.tap_sizes, 32 * 16 * 16)
    assert (both.embed(crop)[384 : -32 * 16 * 16] == small.embed(crop)).all()


def test_it_recognises_things_and_says_where_they_are():
    with teachbox.open("store", "dinov2") as box:
        for label in THINGS:
            box.teach(label, views(label, 3))
        answers = box.classify_many(view(label, 9) for label in THINGS)
    assert [answer.label for answer in answers] == list(THINGS)
    assert all(answer.area for answer in answers)


@pytest.mark.parametrize("other", ["mobilenet", "whisper", "model.toml"])
def test_only_a_built_in_model_of_the_same_size_can_stand_beside_one(tmp_path, other):
    path = Path(write_model(tmp_path, tiny_onnx(), [{"tensor": "pooled"}]))
    path.write_text(f'beside = "{other}"\n{path.read_text()}')
    with pytest.raises(ModelError, match="built-in model that takes pictures of the same size"):
        load(str(path))


def test_evaluate_tries_it_on_the_crops_and_leaves_the_store_alone(tmp_path):
    for label in "mug", "apple":
        save_views(tmp_path / "photos" / label, label, 3)
    command.teachbox("teach", "--folders", "photos")
    trial = json.loads(command.teachbox("evaluate", "--model", "dinov2", "--json").stdout)["trial"]
    assert trial["tested"] == 6
    assert (trial["now"]["model"], trial["now"]["bytes_each"]) == ("mobilenet", 7984)
    assert (trial["other"]["model"], trial["other"]["accuracy"]) == ("dinov2", 1)
    assert "migrate --model dinov2` would" in command.teachbox("evaluate", "--model=dinov2").stdout
    assert "migrate" not in command.teachbox("evaluate", "--model=mobilenet").stdout
    assert "nothing that whisper can embed" in command.refusal("evaluate", "--model=whisper")


def test_the_preview_and_the_buttons_dont_wait_for_a_slow_network(monkeypatch):
    busy, may_go_on, received = threading.Event(), threading.Event(), []
    camera = Camera([view("mug")])
    with teachbox.open("store", "dinov2") as box:
        look = box.extractor.look
        monkeypatch.setattr(
            box.extractor, "look", lambda crop: (busy.set(), may_go_on.wait(60), look(crop))[-1]
        )
        watcher = Watcher("desk", box)
        watcher.subscribe(received.append)
        with Runner([SourceLoop(camera.source(), [watcher])]) as runner:
            runner.start()
            assert busy.wait(60)
            camera.pictures = [view("apple")]
            eventually(lambda: watcher.upcoming.data is view("apple"))
            eventually(lambda: watcher.upcoming.time > watcher.frame.time + 0.5)
            hold = watcher.hold("apple", 0)
            assert events.TakeBegan("apple") in received
            may_go_on.set()
            assert hold.saved.result(60).size == 1
            eventually(lambda: watcher.label == "apple")


@pytest.mark.parametrize("failure", [None, OSError])
def test_reading_ahead_drops_old_frames_but_no_break_loss_or_failure(failure):
    blank, shown, all_read = np.zeros((1, 1, 3), np.uint8), [], threading.Event()
    taken = threading.Event()

    def source():
        yield Frame(blank, 0)
        taken.wait(60)
        yield from (Frame(blank, 1, continues=False), Frame(blank, 2), MissingFrame("Gone."))
        all_read.set()
        if failure:
            raise failure

    arrivals = read_ahead(source(), lambda frame: shown.append(frame.time))
    assert next(arrivals).time == 0
    taken.set()
    assert all_read.wait(60)
    frame, loss = next(arrivals), next(arrivals)
    assert (frame.time, frame.continues, loss.reason, shown) == (2, False, "Gone.", [0, 1, 2])
    with pytest.raises(failure) if failure else nullcontext():
        assert list(arrivals) == []
