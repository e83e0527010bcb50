import pytest

from tests.controls.rig import Camera, teach_all
from tests.mqtt.test_bridge import EVENT, STATUS, TEACH, UNDO, bridged, sensors
from tools.kit.stores import all_bytes
from tools.kit.waiting import eventually

REDO, EDITS = "teachbox/pi/desk/redo", "teachbox/pi/desk/edits"


@pytest.fixture
def run(broker, things):
    teach_all(things, names=["mug", "apple"])
    seen = broker.observe()
    with bridged(Camera(things["mug"][:1]), broker.settings(device="pi")) as run:
        seen.wait(STATUS, "online")
        run.seen = seen
        yield run


def test_undo_and_redo_say_what_they_would_do_and_did(run):
    run.seen.wait(EDITS, undo='teach "apple"', redo=None)
    run.seen.publish(UNDO)
    run.seen.wait(EDITS, undo='teach "mug"', redo='teach "apple"')
    run.seen.publish(REDO)
    run.seen.wait(EVENT, event_type="redone", summary='teach "apple"')
    assert list(run.box.classes()) == ["mug", "apple"]


def test_undo_during_a_timed_take_drops_that_take(run):
    run.watcher.take_seconds = 20
    run.seen.publish(TEACH, "key")
    hold = eventually(lambda: run.watcher.current_hold)
    run.seen.publish(UNDO)
    run.seen.wait(EVENT, event_type="undone", summary='teach "key"')
    assert hold.saved.result(30) is None
    assert list(run.box.classes()) == ["mug", "apple"]


def test_a_purge_leaves_the_name_neither_in_the_store_nor_on_the_broker(run, broker):
    run.box.rename("apple", "private name")
    eventually(lambda: "private name" in sensors(run.seen))
    run.box.forget("private name")
    run.seen.wait(EDITS, undo='forget class "private name"')
    run.seen.messages.clear()
    run.box.purge()
    run.seen.wait(EDITS, undo='teach "mug"')
    assert b"private name" not in all_bytes(run.box.store.folder)
    late = broker.observe()
    late.wait(EDITS, undo='teach "mug"')
    eventually(lambda: list(sensors(late)) == ["mug"])
