from contextlib import closing

import numpy as np
import pytest

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.demo import sounds
from teachbox.errors import InputError
from teachbox.live.events import Reading
from teachbox.live.watcher import Watcher
from tests.sound.rooms import at_48_khz, bare, events, frames, press, room, save_wav, steps
from tools.kit import sound_trials
from tools.kit.command import json_lines
from tools.kit.command import teachbox as command
from tools.kit.simulated_sound import at_level, beeps, machine, noise, samples, times


def count_runs(box, monkeypatch):
    runs, hear = [], box.extractor.hear
    monkeypatch.setattr(box.extractor, "hear", lambda window: runs.append(1) or hear(window))
    return runs


def test_each_sound_is_one_event_soon_after_it_ends_and_one_run(box, rng, monkeypatch):
    labels = [*sounds.LABELS, "clap", "clap"]
    placed = {2.5 * n + rng.uniform(1, 1.3): bare(label, rng) for n, label in enumerate(labels)}
    runs = count_runs(box, monkeypatch)
    begun = [step for step in steps(box, room(20, placed, rng)) if step.decision.began]
    assert [step.decision.label for step in begun] == labels
    for step, (start, sound) in zip(begun, placed.items(), strict=True):
        assert 0 < step.sample.time - (start + len(sound) / 16_000) < 1
    assert len(runs) == len(labels)


@pytest.mark.parametrize("offset", [0, 0.2])
def test_silence_runs_no_network_and_is_no_class(box, rng, monkeypatch, offset):
    runs = count_runs(box, monkeypatch)
    for stream in np.zeros(samples(12), np.float32) + offset, room(12, {}, rng) + offset:
        assert {step.decision.label for step in steps(box, stream)} == {None}
        assert box.classify(stream).label is None
        with pytest.raises(InputError, match="silent"):
            box.teach("nothing", stream)
    assert not runs


def test_the_size_of_blocks_changes_nothing(box, rng):
    stream = room(4, {1.7: bare("knock", rng)}, rng)
    vectors = []
    for block in 37, 2048, 100_000:
        sampler = box.modality.sampler(WHOLE_FRAME, live=True)
        heard = [sample for frame in frames(stream, block) for sample in sampler.feed(frame)]
        vectors.append([sample.vector for sample in heard if sample.tick.window])
    assert len(vectors[0]) == 1
    np.testing.assert_array_equal(vectors[1:], [vectors[0]] * 2)


def test_the_level_shows_clipping_and_a_muted_input(box):
    stream = np.concatenate([np.zeros(samples(1)), np.sign(np.sin(700 * times(1)))])
    levels = [step.sample.level for step in steps(box, stream.astype(np.float32))]
    assert (levels[0], levels[-2]) == (0, 1)


def test_rate_channels_and_level_change_nothing(box, rng):
    for label in sounds.LABELS:
        clip = sounds.example(label, rng)
        stereo = np.stack([at_48_khz(clip)] * 2, axis=1)
        assert [box.classify(item).label for item in (clip / 4, (stereo, 48_000))] == [label] * 2


def test_an_untaught_sound_is_unknown(box, rng):
    stream = room(6, {1: noise(samples(0.7), -20, rng), 3: machine(samples(2), -20, rng)}, rng)
    assert events(box, stream) == []
    assert box.classify(stream).label is None


def click(rng):
    return (rng.uniform(-0.9, 0.9, samples(0.04)) * np.exp(-times(0.04) / 0.008)).astype(np.float32)


@pytest.mark.parametrize(("start", "length"), [(0.35, 1.1), (1.2, 3)])
@pytest.mark.parametrize("latency", [0, 0.15])
def test_a_take_keeps_the_sound_without_the_buttons_clicks(box, rng, start, length, latency):
    whistle = bare("whistle", rng)[: samples(0.5)] / 4
    stream = room(length, {start: whistle}, rng)
    clicks = room(length, {latency: click(rng), length - 0.08: click(rng)}, rng, -120)
    [plain], [clicked] = press(box, stream), press(box, stream + clicks)
    assert np.corrcoef(plain.vector, clicked.vector)[0, 1] > 0.95
    assert np.abs(clicked.data).max() < 1.2 * np.abs(whistle).max()


@pytest.mark.parametrize("length", [0.05, 0.2, 0.6, 3])
def test_a_press_in_a_quiet_room_teaches_nothing(box, rng, length):
    assert not press(box, room(length, {0: click(rng)}, rng, -50))


def test_a_long_press_keeps_a_few_windows_of_a_steady_sound(box, rng):
    assert len(press(box, machine(samples(20), -30, rng))) == 12


@pytest.mark.parametrize("behind", [-30, -70])
def test_beeps_are_told_apart_over_a_machine_and_a_burst_is_one_event(yamnet, rng, behind):
    def burst(pitch, count):
        return at_level(beeps(pitch, count, rng.uniform(0.1, 0.4)), -24)

    pitches = {"oven": 2000, "dryer": 2245, "fridge": 2520}
    for label, pitch in pitches.items():
        clips = [np.pad(burst(pitch, count), samples(0.6)) for count in range(1, 6)]
        yamnet.teach(label, [clip + machine(len(clip), behind, rng) for clip in clips])
    order = list(pitches) * 2
    stream = room(
        45, {4 + 7 * n: burst(pitches[label], n + 1) for n, label in enumerate(order)}, rng
    )
    assert events(yamnet, stream + machine(len(stream), -30, rng)) == order


@pytest.fixture
def workshop(yamnet, rng):
    yamnet.teach("motor", [machine(samples(2), -30, rng) for _ in range(3)])
    yamnet.teach("rain", [noise(samples(2), -30, rng) for _ in range(3)])
    yamnet.teach("oven", [room(2, {1: beeps(2000, 1) / 4}, rng) for _ in range(3)])
    return yamnet


@pytest.mark.parametrize("start", [0, 3])
def test_a_machine_is_one_event_however_long_it_runs(workshop, rng, start):
    stream = room(36, {start: machine(samples(28 - start), -30, rng), 18: beeps(2000, 1) / 4}, rng)
    followed = steps(workshop, stream)
    assert [step.decision.label for step in followed if step.decision.began] == ["motor", "oven"]
    labels = {round(step.sample.time): step.decision.label for step in followed}
    assert [labels[second] for second in (6, 12, 16, 19, 25, 33)] == [
        *["motor"] * 3,
        *["oven", "motor", None],
    ]


def test_the_rooms_own_noise_is_not_the_class_that_it_resembles(workshop, rng):
    showers = {start: noise(samples(3), -25, rng) for start in (5, 15)}
    rustle = {11: noise(samples(0.1), -50, rng, slope=0)}
    followed = steps(workshop, room(25, showers | rustle, rng, -48))
    assert [step.decision.label for step in followed if step.decision.began] == ["rain"] * 2
    assert followed[-1].decision.label is None


def test_a_sounds_confidence_stays_with_its_label(box, rng):
    readings = []
    with closing(Watcher("hall", box)) as watcher:
        watcher.subscribe(lambda event: isinstance(event, Reading) and readings.append(event))
        for frame in frames(room(5, {1: bare("doorbell", rng)}, rng)):
            watcher.process(frame, live=True)
    [(best, confidence)] = {(each.best, each.confidence) for each in readings if each.label}
    assert (best, confidence > 0.9) == ("doorbell", True)
    assert any(each.label and each.prediction is None for each in readings)


def test_a_background_class_never_fires(box, rng):
    save_wav("hall.wav", room(8, {1: bare("knock", rng), 4: bare("timer", rng)}, rng))
    changes = teachbox.watch(box, "hall.wav", background=["knock"])
    assert [change.label for change in changes if change.label] == ["timer"]


def test_clips_are_kept_and_carry_a_store_to_the_other_model(demo_store, yamnet, rng):
    command("migrate", "--store", demo_store, "--model", "yamnet", "--to", "moved")
    with teachbox.open(demo_store) as old, teachbox.open("moved") as new:
        assert new.classes() == old.classes()
        answers = [new.classify(sounds.example(label, rng)).label for label in sounds.LABELS]
    assert answers == list(sounds.LABELS)


def test_from_the_command_line(demo_store, rng):
    save_wav("knock.wav", sounds.example("knock", rng))
    [answer] = json_lines(command("classify", "knock.wav", "--json", "--store", demo_store).stdout)
    assert answer["label"] == "knock"
    save_wav("blip.wav", np.ones(100))
    refused = command("teach", "blip", "blip.wav", "--store", demo_store, status=1)
    assert "blip.wav is too short" in refused.stderr


@pytest.mark.parametrize("model", ["yamnet", "whisper"])
def test_real_words(shared, yamnet, rng, model):
    clips = [clip for clip in sound_trials.digits(shared) if clip.group == "jackson"]
    examples = sound_trials.pick(clips, rng)
    with sound_trials.taught(model, examples) as box:
        right = [box.classify(c.path).label == c.label for c in clips[::2] if c not in examples]
    assert np.mean(right) >= 0.95


def test_real_sounds(shared, yamnet, rng):
    clips = sound_trials.esc10(shared)
    for clip in sound_trials.pick([clip for clip in clips if clip.group != "3"], rng):
        yamnet.teach(clip.label, clip.path)
    yamnet.refit()
    right = [yamnet.classify(c.path).label == c.label for c in clips[::2] if c.group == "3"]
    assert np.mean(right) >= 0.9
