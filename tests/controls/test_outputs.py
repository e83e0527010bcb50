import random
import time
from collections import Counter
from contextlib import closing, contextmanager

import pytest

import teachbox
from teachbox.controls import debounce
from teachbox.controls.panel import Panel
from teachbox.live import events
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Frame, MissingFrame
from tests.controls.rig import THINGS, Camera, controls, running, teach_all
from tools.kit.waiting import eventually, wait_for_frames

GATES = {"mug": 23, "apple": 24, "key": 25}


@contextmanager
def by_hand(things, text):
    """A watcher whose frames the test delivers itself."""
    teach_all(things)
    with (
        teachbox.open("store") as box,
        closing(Watcher("belt", box)) as watcher,
        Panel(watcher, controls(text)),
    ):
        yield watcher


def show(watcher, picture):
    watcher.process(Frame(picture, time.monotonic(), continues=False), live=True)


def belt(delay, pulse):
    outputs = ", ".join(
        f'{{ pin = {pin}, class = "{name}", delay = {delay}, pulse = {pulse} }}'
        for name, pin in GATES.items()
    )
    return f"trigger = {{ pin = 17, look = 0 }}\noutputs = [{outputs}]"


def pass_part(board, watcher, picture):
    verdicts = []
    unsubscribe = watcher.subscribe(lambda e: isinstance(e, events.Verdict) and verdicts.append(e))
    for _ in range(3):  # the sensor bounces
        board.pin(17).drive_high()
        board.pin(17).drive_low()
    eventually(lambda: show(watcher, picture) or verdicts)
    board.pin(17).drive_high()
    unsubscribe()
    time.sleep(1.2 * debounce._OPEN_SECONDS)


@pytest.mark.parametrize(("active", "on"), [("high", True), ("low", False)])
def test_a_pin_follows_its_class_and_is_off_when_lost_and_at_exit(board, things, active, on):
    relay = board.pin(23)
    with by_hand(things, f'outputs = [{{ pin = 23, class = "mug", active = "{active}" }}]') as w:
        assert (relay.function, relay.state) == ("output", not on)
        for arrive, state in [
            (lambda: show(w, things["mug"][0]), on),
            (lambda: show(w, things["apple"][0]), not on),
            (lambda: show(w, things["mug"][0]), on),
            (lambda: w.process(MissingFrame("Unplugged."), live=True), not on),
            (lambda: show(w, things["mug"][0]), on),
        ]:
            arrive()
            eventually(lambda state=state: relay.state == state)
    assert relay.state == (not on)


def test_a_delay_shifts_both_edges(board, things):
    with by_hand(things, 'outputs = [{ pin = 23, class = "mug", delay = 0.5 }]') as watcher:
        show(watcher, things["apple"][0])
        board.pin(23).clear_states()
        show(watcher, things["mug"][0])
        time.sleep(0.3)
        show(watcher, things["apple"][0])
        [(start, length)] = eventually(lambda: board.pulses(23))
    assert start >= 0.5
    assert start + length >= 0.8


@pytest.mark.parametrize("own_process", [True, False])
def test_a_rename_neither_drops_a_relay_nor_pulses_again(board, things, own_process):
    teach_all(things)
    text = 'outputs = [{ pin = 23, class = "mug" }, { pin = 24, class = "mug", pulse = 0.01 }]'
    camera = Camera(things["mug"])
    with running(camera, lambda _, watcher: Panel(watcher, controls(text))) as run:
        eventually(lambda: board.pulses(24))
        with teachbox.open("store") as other:
            for old, new in ("mug", "cup"), ("cup", "beaker"), ("beaker", "tankard"):
                other.rename(old, new)
                if own_process:
                    run.watcher.refresh()
                eventually(lambda new=new: run.watcher.label == new)
                wait_for_frames(run.watcher)
        assert (board.pin(23).state, board.pulses(23), len(board.pulses(24))) == (True, [], 1)
    with running(camera, lambda _, watcher: Panel(watcher, controls(text))):
        eventually(lambda: board.pin(23).state)


def test_the_same_sound_again_pulses_again(board, things):
    with by_hand(things, 'outputs = [{ pin = 23, class = "mug", pulse = 0.01 }]') as watcher:
        for _ in range(3):
            show(watcher, things["mug"][0])
        eventually(lambda: board.pulses(23))
        watcher._emit(events.Changed("mug", "mug", 1.0, 0.0))
        show(watcher, things["mug"][0])
        eventually(lambda: len(board.pulses(23)) == 2)


def test_200_triggered_parts_are_each_pulsed_once(board, things, monkeypatch):
    monkeypatch.setattr(debounce, "_OPEN_SECONDS", 0.02)
    chance, passed = random.Random(5), Counter()

    def pulsed():
        return Counter({name: len(board.pulses(pin)) for name, pin in GATES.items()})

    with by_hand(things, belt(delay=0.01, pulse=0.002)) as watcher:
        for _ in range(200):
            name = chance.choice(THINGS)
            pass_part(board, watcher, chance.choice(things[name]))
            passed[name] += 1
            eventually(lambda: pulsed() == passed)
    assert pulsed() == passed


def test_several_parts_can_be_on_their_way_to_one_gate(board, things):
    with by_hand(things, belt(delay=2, pulse=0.02)) as watcher:
        show(watcher, things["mug"][0])
        board.pin(23).clear_states()
        for _ in range(3):
            pass_part(board, watcher, things["mug"][0])
            time.sleep(0.4)
        eventually(lambda: len(board.pulses(23)) == 3)
    assert all(start >= 2 + 0.4 * n for n, (start, _) in enumerate(board.pulses(23)))


def test_the_delay_counts_from_the_trigger_and_a_late_pulse_is_whole(board, things):
    with by_hand(things, belt(delay=3600, pulse=0.1)) as watcher:
        watcher._emit(events.Verdict("mug", "mug", 1.0, asked=time.monotonic() - 3601))
        [(_, length)] = eventually(lambda: board.pulses(23))
    assert length >= 0.099


def test_overlapping_pulses_join(board, things):
    with by_hand(things, belt(delay=1, pulse=1)) as watcher:
        now = time.monotonic()
        board.pin(23).clear_states()
        for asked in now - 0.8, now - 0.5:
            watcher._emit(events.Verdict("mug", "mug", 1.0, asked=asked))
        [(start, length)] = eventually(lambda: board.pulses(23))
    assert start + length >= 1.45


def test_losing_the_source_cancels_the_pulses_on_their_way(board, things):
    with by_hand(things, belt(delay=0.7, pulse=0.01)) as watcher:
        watcher._emit(events.Verdict("mug", "mug", 1.0, asked=time.monotonic()))
        watcher.process(MissingFrame("Unplugged."), live=True)
        pass_part(board, watcher, things["apple"][0])
        eventually(lambda: board.pulses(24))
    assert board.pulses(23) == []


def test_an_output_can_pulse_for_triggers_that_come_by_network(board, things):
    text = 'outputs = [{ pin = 23, class = "mug", pulse = 0.01, triggered = true }]'
    with by_hand(things, text) as watcher:
        show(watcher, things["mug"][0])
        time.sleep(0.2)
        assert board.pulses(23) == []
        watcher.trigger(0)
        show(watcher, things["mug"][0])
        eventually(lambda: len(board.pulses(23)) == 1)


def test_a_source_that_is_back_as_it_was_gives_no_second_pulse(board, things):
    pins = '{ pin = 23, class = "mug", pulse = 0.01 }, { pin = 24, class = "apple", pulse = 0.01 }'
    with by_hand(things, f"outputs = [{pins}]") as watcher:
        show(watcher, things["mug"][0])
        eventually(lambda: board.pulses(23))
        for thing in "mug", "apple":
            watcher.process(MissingFrame("Unplugged."), live=True)
            show(watcher, things[thing][0])
        eventually(lambda: board.pulses(24))
    assert len(board.pulses(23)) == 1
