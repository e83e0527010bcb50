import threading
import time

import pytest

import teachbox
from teachbox.controls import buttons, lights
from teachbox.controls.panel import Panel
from teachbox.errors import StoreError
from teachbox.live import events, requests
from tests.controls.rig import Camera, controls, running, teach_all
from tools.kit.waiting import eventually, wait_for_frames

NAMED = """
buttons = [{ pin = 5, led = 6, class = "mug" }, { pin = 13, led = 19, class = "apple" }]
undo = 26
led = 21
"""
UNNAMED = "buttons = [{ pin = 5, led = 6 }, { pin = 13, led = 19 }]"


def panel(camera, text=NAMED, **options):
    return running(camera, lambda _, watcher: Panel(watcher, controls(text)), **options)


@pytest.fixture
def flashes(monkeypatch):
    """The patterns that have been played once, which a loaded machine would blur on the pins."""
    played, flash = [], lights.Led.flash

    def record(led, pattern):
        played.append(pattern)
        flash(led, pattern)

    monkeypatch.setattr(lights.Led, "flash", record)
    return played


def lit(board):
    return [number for number in (6, 19) if board.pin(number).state]


@pytest.mark.parametrize("wiring", [NAMED, UNNAMED], ids=["named", "unnamed"])
def test_buttons_and_leds_keep_their_classes_through_a_rename_and_restart(board, things, wiring):
    camera = Camera(things["apple"])
    with panel(camera, wiring) as run:
        second = board.teach(13, run.watcher)
        camera.pictures = things["mug"]
        wait_for_frames(run.watcher)
        first = board.teach(5, run.watcher)
        eventually(lambda: run.watcher.label == first and lit(board) == [6])
        camera.pictures = things["apple"]
        eventually(lambda: lit(board) == [19])
        with teachbox.open("store") as elsewhere:
            elsewhere.rename(second, "fruit")
        eventually(lambda: run.watcher.label == "fruit" and lit(board) == [19])
    assert lit(board) == []

    with panel(camera, wiring) as run:
        eventually(lambda: lit(board) == [19])
        assert board.teach(13, run.watcher) == "fruit"
        assert {name: len(run.box.store.takes(name)) for name in run.box.classes()} == {
            first: 1,
            "fruit": 2,
        }


def test_the_led_confirms_only_once_the_take_is_on_disk(board, things, flashes, monkeypatch):
    with panel(Camera(things["mug"])) as run:
        writing, may_finish, add = threading.Event(), threading.Event(), run.box.add

        def slow_add(*arguments):
            writing.set()
            may_finish.wait(30)
            return add(*arguments)

        monkeypatch.setattr(run.box, "add", slow_add)
        board.press(5)
        assert writing.wait(30)
        board.pin(6).clear_states()
        eventually(lambda: len(board.pulses(6)) >= 2)  # still blinking
        assert flashes == []
        may_finish.set()
        eventually(lambda: flashes == [lights.SAVED] * 2)  # its own LED, and the status LED
        assert list(run.box.classes()) == ["mug"]
        assert board.pulses(19) == []


def test_a_failed_save_flickers_every_led_and_confirms_nothing(board, things, flashes, monkeypatch):
    def full(*_):
        raise StoreError("The disk is full.")

    with panel(Camera(things["mug"])) as run:
        monkeypatch.setattr(run.box, "add", full)
        board.press(5)
        eventually(lambda: all(len(board.pulses(led)) > 8 for led in (6, 19, 21)))
        assert set(flashes) == {lights.FAULT}


def test_a_lost_source_shows_and_refuses_teaching(board, things):
    teach_all(things)
    camera = Camera(things["mug"])
    with panel(camera) as run:
        eventually(lambda: lit(board) == [6])
        camera.pictures = []
        eventually(lambda: board.pulses(19) and not lit(board))
        board.press(5)
        [fault] = eventually(lambda: run.received(events.Fault))
        assert "unplugged" in fault.message
        assert not run.received(events.TakeBegan)


def test_one_button_adds_to_the_last_class_or_starts_one_after_a_tap(board, things, flashes):
    camera, wiring = Camera(things["mug"]), "one_button = 5\nled = 6"
    with panel(camera, wiring, classes=["mug"]) as run:
        assert [board.teach(5, run.watcher) for _ in range(2)] == ["mug", "mug"]
        camera.pictures = things["apple"]
        for _ in range(2):
            board.press(5, 0.05)
        eventually(lambda: lights.NEW_CLASS in flashes)
        assert len(run.watcher.classes) == 1
        second = board.teach(5, run.watcher)
        assert second.startswith("class 2 ")
        run.box.rename(second, "apple")
    with panel(camera, wiring, classes=["mug"]) as run:
        board.pin(6).clear_states()
        eventually(lambda: len(board.pulses(6)) >= 3)  # it counts, where another LED stays on
        assert board.teach(5, run.watcher) == "apple"


def test_undo_takes_a_long_press_and_then_a_release(board, things, flashes):
    teach_all(things)
    with panel(Camera(things["mug"])) as run:
        board.press(26)
        board.undo(26, led=19)
        eventually(lambda: lights.UNDONE in flashes)
        assert list(run.box.classes()) == ["mug", "apple"]


def test_redo_has_a_button_of_the_same_kind(board, things):
    teach_all(things)
    with panel(Camera(things["mug"]), NAMED + "redo = 16") as run:
        before = run.box.classes()
        run.box.undo()
        board.undo(16, led=19)
        eventually(lambda: run.received(events.Redid))
        assert run.box.classes() == before


def test_a_stuck_undo_button_erases_nothing(board, things, monkeypatch, caplog):
    monkeypatch.setattr(buttons, "_STUCK_SECONDS", 1.2)
    teach_all(things)
    with panel(Camera(things["mug"])) as run:
        board.pin(26).drive_low()
        eventually(lambda: "GPIO 26 seems stuck" in caplog.text)
        board.release(26)
        wait_for_frames(run.watcher)
    assert not run.received(events.Undid)


def test_bounces_make_one_take(board, things):
    def bounce(pin):
        for _ in range(25):
            board.pin(pin).drive_low()
            board.pin(pin).drive_high()

    with panel(Camera(things["mug"])) as run:
        for pin in 13, 26, 5:
            bounce(pin)
        board.pin(5).drive_low()
        eventually(lambda: run.watcher.teaching)
        bounce(5)
        eventually(lambda: run.received(events.TakeEnded))
        wait_for_frames(run.watcher)
        assert run.received(events.TakeBegan) == [events.TakeBegan("mug")]
        assert not run.received(events.Undid | events.Fault)


def test_a_button_that_sticks_makes_one_take(board, things, monkeypatch):
    monkeypatch.setattr(requests, "MAX_TAKE_SECONDS", 0.2)
    with panel(Camera(things["mug"])) as run:
        board.pin(5).drive_low()
        eventually(lambda: run.received(events.TakeEnded))
        wait_for_frames(run.watcher, 10)
        assert len(run.received(events.TakeBegan)) == 1
        assert board.teach(13, run.watcher) == "apple"


def test_buttons_stuck_at_the_start_do_nothing_until_freed(board, things, caplog):
    teach_all(things)
    for number in 5, 26:  # a closed switch beats the pull-up
        board.pin(number).drive_high = lambda: None
    with panel(Camera(things["mug"])) as run:
        time.sleep(1.2)
        for number in 5, 26:
            del board.pin(number).drive_high
            board.release(number)
        wait_for_frames(run.watcher)
        assert not run.received(events.TakeBegan | events.Undid)
        assert caplog.text.count("is pressed at the start") == 2
        assert board.teach(5, run.watcher) == "mug"


def test_a_loose_wire_runs_dry_and_rest_mends_it(board, things, monkeypatch, caplog):
    monkeypatch.setattr(buttons.Button, "allowance", 3)
    with panel(Camera(things["mug"])) as run:
        for _ in range(12):
            board.press(5, 0.05)
        eventually(lambda: "GPIO 5 chatters" in caplog.text)
        eventually(
            lambda: len(run.received(events.TakeEnded)) == len(run.received(events.TakeBegan))
        )
        assert 1 <= len(run.box.store.takes("mug")) <= 3
        assert caplog.text.count("chatters") == 1
        monkeypatch.setattr(buttons, "_REST_SECONDS", 0.05)
        assert board.teach(5, run.watcher) == "mug"
