"""A pattern is its length and its rhythm, unless its takes show that those vary."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

import teachbox
from teachbox.live import requests
from teachbox.live.watcher import Watcher
from tests.sound.rooms import events, frames, press, room, steps
from tools.kit.command import teachbox as command
from tools.kit.simulated_sound import at_level, beep_pattern, echoed, machine, samples

PITCH = 3150
ROUND = [(0.5, 0.5), (0.5, 0.5), (0.5, 1.5)]  # of a smoke alarm


def beeps(notes, pitch=PITCH):
    return 0.3 * beep_pattern(pitch, notes)


def around(sound, rng, before=0.8, after=1.0):
    return room(before + len(sound) / samples(1) + after, {before: sound}, rng, -70)


def heard(box, sound, rng):
    return events(box, around(sound, rng, 2, 3))


@pytest.fixture(params=["yamnet", "whisper"])
def empty(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("takes", [1, 3])
def test_a_chirp_or_a_timer_is_no_smoke_alarm(empty, rng, takes):
    empty.teach("smoke", [around(beeps(ROUND * 2), rng) for _ in range(takes)])
    assert heard(empty, beeps(ROUND), rng) == ["smoke"]
    for other in beeps([(0.05, 0)]), beeps(ROUND[:1]), beeps([(0.4, 0.5)] * 4, 2730):
        assert heard(empty, other, rng) == []
    assert empty.classify(around(beeps([(0.05, 0)]), rng)).label is None
    assert empty.classify(around(beeps(ROUND * 2), rng)).label == "smoke"


def test_an_alarm_is_one_event_and_keeps_its_label_while_it_sounds(empty, rng):
    empty.teach("smoke", [around(beeps(ROUND * 2), rng) for _ in range(3)])
    followed = steps(empty, around(beeps(ROUND * 4), rng, 2, 4))
    assert sum(step.decision.began for step in followed) == 1
    assert {step.decision.label for step in followed if 5.5 < step.sample.time < 17} == {"smoke"}
    assert followed[-1].decision.label is None


def test_beeping_that_was_taught_in_the_middle_is_heard_while_it_goes_on(whisper, rng):
    endless = beeps([(0.25, 0.35)] * 20)
    for start in 0.1, 1.5, 2.9:
        take = room(3, {0: endless[samples(start) :][: samples(3)]}, rng)
        whisper.teach_samples("timer", press(whisper, take), whisper.region, rotate=False)
    [(time, label)] = events(whisper, around(endless, rng, 2), timed=True)
    assert (label, time < 12) == ("timer", True)
    assert heard(whisper, beeps([(0.25, 0)]), rng) == []


@pytest.mark.parametrize("margin", [0, 0.8], ids=["trimmed", "with quiet around"])
def test_a_pattern_that_starts_like_another_waits_for_its_end(empty, rng, margin):
    patterns = {"three": [(0.12, 0.15)] * 3, "five": [(0.12, 0.15)] * 5, "slow": [(0.12, 0.45)] * 3}
    for label, notes in patterns.items():
        empty.teach(label, [around(beeps(notes), rng, margin, margin + 0.01) for _ in range(3)])
    for label, notes in patterns.items():
        sound = beeps(notes)
        stream = around(at_level(echoed(sound, 0.4, 0.5, rng), -25), rng, 2, 2)
        [(time, found)] = events(empty, stream + machine(len(stream), -40, rng), timed=True)
        assert found == label
        assert 0.5 < time - 2 - len(sound) / samples(1) < 1


def test_migrating_keeps_a_pattern_whole(whisper, rng):
    whisper.teach("done", [around(beeps([(0.2, 0.45)] * 4), rng) for _ in range(3)])
    command("migrate", "--store", whisper.store.folder, "--model", "whisper", "--to", "moved")
    with teachbox.open("moved") as moved:
        assert moved.classes() == whisper.classes()
        assert heard(moved, beeps([(0.2, 0.45)] * 4), rng) == ["done"]
        assert heard(moved, beeps([(0.2, 0)]), rng) == []


def test_a_pattern_can_be_taught_from_a_moment_of_the_live_stream(whisper, rng):
    pattern = beeps([(0.2, 0.45)] * 3)
    *_, last = (
        s.sample for s in steps(whisper, around(pattern, rng, 2)) if s.sample.vector is not None
    )
    whisper.teach_samples("done", [last], whisper.region, rotate=False)
    assert [heard(whisper, sound, rng) for sound in (pattern, beeps([(0.2, 0)]))] == [["done"], []]


@pytest.mark.parametrize(("count", "least", "most"), [(1, 2.5, 2.7), (6, 5, 6), (20, 7, 7.2)])
def test_a_timed_take_waits_for_the_end_of_a_pattern(whisper, rng, monkeypatch, count, least, most):
    clock = SimpleNamespace(monotonic=lambda: frame.time)
    monkeypatch.setattr(requests, "time", clock)
    with closing(Watcher("hall", whisper)) as watcher:
        hold = None
        for frame in frames(around(beeps([(0.2, 0.5)] * count), rng, 2.6, 4)):
            watcher.process(frame, live=True)
            if frame.time >= 2 and not (hold := hold or watcher.hold("done", 2.5)).over:
                last = frame.time
            elif hold:
                break
    assert least - 0.1 < last - 2 < most
    assert hold.saved.result().label == "done"


def test_embed_gives_the_course_only_if_asked(whisper, rng):
    clip = around(beeps(ROUND), rng)
    plain, whole = whisper.embed(clip), whisper.embed(clip, patches=True)
    assert (len(plain), len(whole)) == (192, whisper.store.model.dimension)
    np.testing.assert_array_equal(plain, whole[:192])
