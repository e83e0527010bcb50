import time
from contextlib import closing

import pytest

import teachbox
from teachbox.benchmark.filling import fill
from teachbox.cli.terminal.key_bindings import Keys
from teachbox.live import events, requests
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Frame, MissingFrame
from teachbox.store import Burst, NewExample
from tests.drawn import view, views


class Rig:
    def __init__(self, watcher):
        self.watcher = watcher
        self.events = []
        watcher.subscribe(self.events.append)

    def show(self, *pictures):
        for picture in pictures:
            self.watcher.process(Frame(picture, time.monotonic()), live=True)
        return self.watcher.label

    def teach(self, label, thing):
        hold = self.watcher.hold(label)
        self.show(*views(thing))
        hold.release()
        self.show(view(thing))
        return hold.saved.result(30)

    def received(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def rig():
    with teachbox.open("store") as box, closing(Watcher("desk", box)) as watcher:
        yield Rig(watcher)


def test_each_class_is_recognised_from_the_next_frame(rig):
    assert rig.show(view("mug")) is None
    for thing in "mug", "apple", "key":
        assert rig.teach(thing, thing).size == 4
        assert rig.show(view(thing)) == thing
    assert [event.label for event in rig.received(events.TakeEnded)] == ["mug", "apple", "key"]


def test_the_loop_goes_on_through_a_flood_that_other_answers_wait_for(rig, monkeypatch):
    monkeypatch.setattr("teachbox.index.index._PAUSE_SECONDS", 3600)
    monkeypatch.setattr("teachbox.index.incremental._MAX_DELTA_ROWS", 10)
    box = rig.watcher.box
    fill(box, box.embed_many(views("key"), patches=True), 300, 3)
    rig.teach("mug", "mug")
    box.refit()
    apple = NewExample(box.embed(view("apple"), patches=True)[None])
    box.store.add("apple", [Burst([apple])] * 20)

    assert rig.show(view("mug")) == "mug"
    assert "apple" not in rig.watcher.reading.prediction.scores
    assert box.classify(view("apple")).best == "apple"


def test_a_lost_source_is_never_its_last_label(rig):
    rig.teach("mug", "mug")
    rig.show(view("mug"))
    verdict = rig.watcher.trigger()
    for _ in range(3):
        rig.watcher.process(MissingFrame("Unplugged."), live=True)
    assert (rig.watcher.label, rig.watcher.reading, verdict.result(0).label) == (None, None, None)
    assert rig.received(events.SourceLost) == [events.SourceLost("Unplugged.")]
    with pytest.raises(teachbox.SourceError, match="Unplugged"):
        rig.watcher.hold("mug")
    assert rig.show(view("mug")) == "mug"
    assert [change.label for change in rig.received(events.Changed)] == ["mug", None, "mug"]


def test_a_take_that_is_never_released_ends_by_itself(rig, monkeypatch):
    monkeypatch.setattr(requests, "MAX_TAKE_SECONDS", 0)
    hold = rig.watcher.hold("stuck")
    hold.keep_for(60)
    rig.show(*views("mug"))
    assert hold.saved.result(30).size == 1


def test_a_cancelled_take_teaches_nothing(rig):
    hold = rig.watcher.hold("mug")
    with pytest.raises(teachbox.InputError, match="being taught"):
        rig.watcher.hold("key")
    rig.show(view("mug"))
    hold.cancel()
    rig.show(view("mug"))
    assert hold.saved.result(30) is None
    assert rig.watcher.classes == {}


def test_a_background_class_never_fires_under_any_name(rig):
    rig.teach("table", "clock")
    rig.watcher.box.set_kind("table", "background")
    rig.watcher.box.rename("table", "nothing")
    rig.watcher.refresh()
    rig.events.clear()
    assert rig.show(view("clock")) is None
    assert rig.watcher.reading.best == "nothing"
    assert not [change for change in rig.received(events.Changed) if change.label]


def test_a_trigger_judges_only_what_follows_it(rig):
    rig.teach("mug", "mug")
    rig.teach("key", "key")
    before = time.monotonic()
    verdict = rig.watcher.trigger(0)
    rig.watcher.process(Frame(view("mug"), before), live=True)
    rig.show(view("key"), view("mug"))
    assert verdict.result(0).label == "key"
    assert len(rig.received(events.Verdict)) == 1


def test_a_still_scene_is_not_embedded_again(rig):
    for time_shown in 0, 0.1:
        rig.watcher.process(Frame(view("mug").copy(), time_shown), live=True)
    first, second = rig.received(events.Reading)
    assert first.sample.vector is second.sample.vector


def test_a_phone_takes_over_from_a_lost_camera(rig):
    rig.teach("mug", "mug")
    rig.watcher.process(MissingFrame("No camera."), live=True)
    rig.watcher.stand_in(Frame(view("mug"), time.monotonic()))
    rig.watcher.process(MissingFrame("No camera."), live=True)
    assert (rig.watcher.lost, rig.watcher.label) == (None, "mug")


def test_a_failing_listener_stops_nothing(rig):
    rig.watcher.subscribe(lambda event: 1 / 0)
    rig.teach("mug", "mug")
    assert rig.show(view("mug")) == "mug"


def test_keys_keep_their_classes(rig):
    box, watcher = rig.watcher.box, rig.watcher
    rig.teach("mug", "mug")
    rig.teach("key", "key")
    assert watcher.class_list.keys() == {1: "mug", 2: "key"}
    Keys([watcher]).press("2")
    rig.show(view("key", 7))
    watcher.close()
    box.forget("mug")
    box.rename("key", "keys")
    watcher.refresh()
    assert watcher.class_list.keys() == {2: "keys"}
    assert watcher.classes == {"keys": 5}


@pytest.mark.parametrize(
    ("back", "resumed"),
    [
        ({0: "mug"}, True),
        ({0: "clock", 0.5: "mug", 1: "mug"}, True),
        ({0: "clock", 3: "clock", 4: "mug", 5: "mug"}, False),
        ({0: "key", 0.5: "mug", 1: "mug"}, False),
    ],
)
def test_only_the_label_that_a_lost_source_comes_back_with_is_no_news(rig, back, resumed):
    for thing in "mug", "key", "clock":
        rig.teach(thing, thing)
    rig.watcher.box.set_kind("clock", "background")
    rig.watcher.refresh()
    rig.show(view("mug"))
    for _ in range(2):
        rig.watcher.process(MissingFrame("Unplugged."), live=True)
    for seconds, thing in back.items():
        rig.watcher.process(Frame(view(thing), seconds), live=True)
    last = rig.received(events.Changed)[-1]
    assert (last.label, last.resumed) == ("mug", resumed)


def test_a_frozen_picture_is_reported_once_each_time(rig):
    for frozen in False, True, True, False, True:
        rig.watcher.process(Frame(view("mug"), time.monotonic(), frozen=frozen), live=True)
    assert ["frozen" in fault.message for fault in rig.received(events.Fault)] == [True, True]
