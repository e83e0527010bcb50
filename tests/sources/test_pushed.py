import time

import pytest

from teachbox.live import events, runner
from teachbox.media.images import encode_jpeg, load_picture
from teachbox.sources.base import Frame, Quiet
from teachbox.sources.pushed import PushedSource
from teachbox.sources.settings import SourceSettings
from tests.controls.rig import teach_all, things
from tests.drawn import view
from tests.web.rig import configured, write_config
from tools.kit.command import refusal
from tools.kit.waiting import eventually

__all__ = ["things"]


def test_each_picture_gets_one_verdict_and_a_quiet_source_is_not_lost(things, monkeypatch):
    monkeypatch.setattr(runner, "_HUNG_SECONDS", 1.5)
    teach_all(things)
    with configured("camera.timeout = 0.1") as device:
        received = []
        device.watcher.subscribe(received.append)
        shown = ["mug", "mug", "apple", "key", "mug"]
        assert [device.push(thing)["label"] for thing in shown] == shown
        assert device.request("POST", "frame", b"no picture").status == 400
        assert device.request("POST", "trigger").status == 400
        assert device.upload(("a.jpg", encode_jpeg(view("mug"))), to="frame").json["label"] == "mug"
        shown.append("mug")
        device.ask("POST", "classes/rename", {"label": "mug", "to": "cup"})
        time.sleep(2)
        eventually(lambda: device.runner.healthy and device.watcher.label == "cup")
        assert len(device.ask("GET", "moments")) == len(shown)
    assert [each.label for each in received if isinstance(each, events.Verdict)] == shown
    assert not any(isinstance(each, events.SourceLost) for each in received)


def test_the_last_picture_can_be_taught_as_it_is_turned():
    with configured("camera.rotation = 90") as device:
        assert device.request("POST", "takes", {"label": "mug", "seconds": 0}).status == 400
        assert device.push("mug")["label"] is None
        assert (
            load_picture(device.request("GET", "frame").body).shape[:2] == view("mug").shape[1::-1]
        )
        assert device.ask("POST", "takes", {"label": "mug", "seconds": 0})["take"]["size"] == 1
        assert device.push("mug")["label"] == "mug"
        device.box.forget("mug")
        device.box.purge()
        eventually(lambda: device.request("GET", "frame").status == 503)


def test_push_needs_http():
    assert "over HTTP" in refusal("run", "--source", "push", "--no-web")


def test_a_flood_is_bounded_and_reported():
    source = PushedSource("mqtt:door", SourceSettings())
    source.put(encode_jpeg(view("mug")), "door")
    source.put(bytes(65 << 20), "door")
    arrivals = iter(source)
    assert "dropped" in next(arrivals).fault
    assert isinstance(next(arrivals), Frame)
    assert next(arrivals) == Quiet()


@pytest.mark.parametrize(
    ("source", "text", "words"),
    [
        ("mqtt:frigate/+/person/snapshot", "", "needs a broker"),
        ("mqtt://me:secret@broker/door", "", "only a topic"),
        ("mqtt:", "", "only a topic"),
        ("mqtt:a/#/b", "", "only a topic"),
        ("push", "model = 'whisper'", "no sound"),
    ],
)
def test_slips(source, text, words):
    sentence = refusal("run", "--config", write_config(text, source))
    assert words in sentence
    assert "secret" not in sentence
