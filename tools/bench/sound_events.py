"""Events found and false events in long streams, with default settings and five clips a class."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from tools.kit import simulated_sound, sound_trials
from tools.kit.report import print_table
from tools.kit.simulated_sound import at_level, samples

ROOM = -55  # dB, pink
LEVELS = -40, -15  # dB, of a sound
SENTENCES = """
Could you put the kettle on while I look for my keys. The bus was late again this morning.
I think it is going to rain before we get there. Did anybody feed the cat. Thank you.
We should paint the kitchen yellow next spring. Good morning. What would you like for dinner.
The meeting has been moved to Thursday afternoon. Yes. No. Maybe later. Hello. Wait a moment.
She left her umbrella on the train and never saw it again. Please close the window. Goodbye.
There is some soup in the fridge if you are hungry. Where are you. Turn it down a bit. Sorry.
"""
SOUND_PAIRS = [
    [("dog_bark", "rooster"), ("baby_cry", "clock_tick"), ("person_sneeze", "dog_bark")],
    [("chainsaw", "fire_crackling"), ("helicopter", "clock_tick"), ("rain", "sea_waves")],
]
HEADER = ["Sounds", "Found %", "Found once %", "False events an hour", "Median delay, s", "Most"]
UNTAUGHT_HEADER = ["False events in an hour", "With other ESC-10 classes"]


class Played(NamedTuple):
    label: str
    sound: np.ndarray


def lay_out(sounds, seconds, gaps, rng):
    """A stream of so many seconds, and each sound's label, start and audible end in it."""
    stream, truth, start = np.zeros(samples(seconds), np.float32), [], samples(rng.uniform(*gaps))
    for label, sound in sounds:
        if start + len(sound) + samples(2) > len(stream):
            break
        stream[start : start + len(sound)] = sound
        length = np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 100)[-1]
        truth.append((label, start / SAMPLE_RATE, (start + length) / SAMPLE_RATE))
        start += len(sound) + samples(rng.uniform(*gaps))
    return stream, truth


def in_seconds(stream):
    return np.split(stream, range(SAMPLE_RATE, len(stream), SAMPLE_RATE))


def score(runs):
    """A sound is found by an event with its label, from its start to a second after its end."""
    counts, delays, false, hours = [], [], 0, 0.0
    for events, truth, seconds in runs:
        for label, start, end in truth:
            times = [t for t, name in events if name == label and start <= t <= end + 1]
            counts.append(len(times))
            delays += [time - end for time in times[:1]]
            false -= len(times)
        false, hours = false + len(events), hours + seconds / 3600
    counts = np.array(counts)
    found, once = (100 * np.mean(m) if len(m) else np.nan for m in (counts > 0, counts == 1))
    return len(counts), found, once, false / hours, *np.percentile(delays or [np.nan], [50, 100])


def stream_runs(model, clips, *, same_group):
    """Ten minutes for each fold or speaker."""
    rng = np.random.default_rng(0)
    for group in sound_trials.groups(clips):
        examples = sound_trials.pick([c for c in clips if (c.group == group) == same_group], rng)
        unseen = [clip for clip in clips if clip.group == group and clip not in examples]
        order = cycle(unseen[number] for number in rng.permutation(len(unseen)))
        sounds = ((clip.label, at_level(clip.sound, rng.uniform(*LEVELS))) for clip in order)
        stream, truth = lay_out(sounds, 600, (2.5, 5), rng)
        stream += simulated_sound.noise(len(stream), ROOM, rng)
        with sound_trials.taught(model, examples) as box:
            yield *sound_trials.events([box], in_seconds(stream)), truth, 600


def stream(data, targets):
    esc10, digits = sound_trials.esc10(data), sound_trials.digits(data)
    cases = {
        "ESC-10, yamnet": stream_runs("yamnet", esc10, same_group=False),
        "Digits, whisper": stream_runs("whisper", digits, same_group=True),
        "Digits, yamnet": stream_runs("yamnet", digits, same_group=True),
        "Digits, new speaker, whisper": stream_runs("whisper", digits, same_group=False),
    }
    rows = [(name, *score(runs)) for name, runs in cases.items()]
    print_table(["Stream", *HEADER], rows)
    for name, _, _, once, *_ in rows[:2]:
        targets.at_least(f"Found once, {name}, %", once, 90)


def beep_runs(model, *, taught_over_machine):
    """Three appliances two semitones apart, in bursts of 1 to 5, from 3 dB under the machine."""
    rng = np.random.default_rng(0)

    def burst(pitch):
        sound = simulated_sound.beeps(pitch, rng.integers(1, 6), rng.uniform(0.1, 0.5))
        return Played(f"{pitch:.0f} Hz", at_level(sound, rng.uniform(-33, -20)))

    def example(pitch):
        label, sound = burst(pitch)
        sound = np.pad(sound, samples(0.6))
        noise = simulated_sound.machine(len(sound), -30 if taught_over_machine else -70, rng)
        return Played(label, sound + noise)

    for lowest in 600, 1000, 2000, 3500:
        pitches = lowest * 2 ** (np.arange(3) / 6)
        examples = [example(pitch) for pitch in pitches for _ in range(sound_trials.TAUGHT)]
        stream, truth = lay_out(map(burst, cycle(pitches)), 150, (3, 5), rng)
        stream += simulated_sound.machine(len(stream), -30, rng)
        with sound_trials.taught(model, examples) as box:
            yield *sound_trials.events([box], in_seconds(stream)), truth, 150


def beeps(data, targets):
    rows = [
        (model, place, *score(beep_runs(model, taught_over_machine=place != "in quiet")))
        for place in ("over the machine", "in quiet")
        for model in ("yamnet", "whisper")
    ]
    print_table(["Beeps", "Taught", *HEADER], rows)
    targets.at_least("Bursts of beeps found once, yamnet, %", rows[0][4], 90)


def hour_of(pools, rng):
    """Sentences, synthetic noises and the clips of each pool, in turn, over room noise."""
    sentences = [sentence for sentence in SENTENCES.split(".") if sentence.strip()]
    spoken = [simulated_sound.speak(sentence, rng) for sentence in sentences * 4]

    def sounds():
        while True:
            length = samples(rng.uniform(0.2, 4))
            rush = simulated_sound.noise(length, 0, rng, rng.uniform(0, 2))
            noise = rush if rng.random() < 0.7 else simulated_sound.machine(length, 0, rng)
            clips = [pool[rng.integers(len(pool))].sound for pool in pools]
            for sound in spoken[rng.integers(len(spoken))], noise, *clips:
                yield "", at_level(sound, rng.uniform(*LEVELS))

    for _ in range(6):
        stream, _ = lay_out(sounds(), 600, (0.5, 2.5), rng)
        yield from in_seconds(stream + simulated_sound.noise(len(stream), ROOM, rng))


def false_events(model, stores, pools, rng):
    """How many events each store gives in the same hour, which holds none of their classes."""
    labels = {clip.label for examples in stores for clip in examples}
    pools = [[clip for clip in pool if clip.label not in labels] for pool in pools]
    with sound_trials.all_taught(model, stores) as boxes:
        return list(map(len, sound_trials.events(boxes, hour_of(pools, rng))))


def untaught_sounds(data, targets):
    esc10, digits = sound_trials.esc10(data), sound_trials.digits(data)
    rng, rows = np.random.default_rng(0), []
    for pairs in SOUND_PAIRS:
        stores = [sound_trials.pick([c for c in esc10 if c.label in pair], rng) for pair in pairs]
        plain = false_events("yamnet", stores, [digits], rng)
        full = false_events("yamnet", stores, [digits, esc10], rng)
        rows += zip(map(" and ".join, pairs), plain, full, strict=True)
    print_table(["Taught to yamnet", *UNTAUGHT_HEADER], rows)
    targets.at_most("False events an hour, sounds, worst store", max(row[1] for row in rows), 5)


def untaught_words(data, targets):
    esc10, digits = sound_trials.esc10(data), sound_trials.digits(data)
    rng, rows = np.random.default_rng(0), []
    for model, pair in ("whisper", "01"), ("whisper", "27"), ("yamnet", "01"):
        stores = [
            sound_trials.pick([c for c in digits if c.label in pair and c.group == speaker], rng)
            for speaker in sound_trials.groups(digits)
        ]
        plain = false_events(model, stores, [digits], rng)
        full = false_events(model, stores, [digits, esc10], rng)
        rows.append((model, " and ".join(pair), plain, full))
        aim = 1 if model == "whisper" else 5
        targets.at_most(f"False events an hour, {model}, {pair}, worst store", max(plain), aim)
    print_table(["Model", "Taught, by each speaker", *UNTAUGHT_HEADER], rows)


PARTS = stream, beeps, untaught_sounds, untaught_words


def run(arguments, targets):
    for part in arguments.parts:
        part(arguments.data, targets)
