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
    ("dog_bark", "rooster"),
    ("baby_cry", "clock_tick"),
    ("person_sneeze", "dog_bark"),
    ("chainsaw", "fire_crackling"),
    ("helicopter", "clock_tick"),
    ("rain", "sea_waves"),
]
UNTAUGHT_WORDS = {"yamnet": ["01"], "whisper": ["01", "27"]}
HEADER = ["Sounds", "Found %", "Found once %", "False events an hour", "Median delay, s", "Most"]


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
        "ESC-10, whisper": stream_runs("whisper", esc10, same_group=False),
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


def false_events(model, stores, pools):
    """How many events each store gives in the same hour, which holds none of their classes."""
    labels = {clip.label for examples in stores for clip in examples}
    pools = [[clip for clip in pool if clip.label not in labels] for pool in pools]
    hour = hour_of(pools, np.random.default_rng(1))
    with sound_trials.all_taught(model, stores) as boxes:
        return list(map(len, sound_trials.events(boxes, hour)))


def untaught(data, targets):
    esc10, digits = sound_trials.esc10(data), sound_trials.digits(data)
    rng, rows = np.random.default_rng(0), []
    for model, words in UNTAUGHT_WORDS.items():
        stores = [
            sound_trials.pick([c for c in digits if c.label in pair and c.group == speaker], rng)
            for pair in words
            for speaker in sound_trials.groups(digits)
        ]
        sounds = [sound_trials.pick([c for c in esc10 if c.label in p], rng) for p in SOUND_PAIRS]
        by_word, by_sound = np.split(false_events(model, stores + sounds, [digits]), [len(stores)])
        for pair, counts in zip(words, by_word.reshape(len(words), -1).tolist(), strict=True):
            rows.append((model, f"{' and '.join(pair)}, by each speaker", counts))
        named = zip(map(" and ".join, SOUND_PAIRS), by_sound.tolist(), strict=True)
        rows += [(model, *row) for row in named]
        aim = 1 if model == "whisper" else 5
        targets.at_most(f"False events, {model}, words, worst store", int(by_word.max()), aim)
        targets.at_most(f"False events, {model}, sounds, worst store", int(by_sound.max()), 5)
    print_table(["Model", "Taught", "False events in an hour"], rows)


def untaught_real(data, targets):
    """The hour also holds the ESC-10 classes that are not taught."""
    esc10, rng, pairs = sound_trials.esc10(data), np.random.default_rng(0), SOUND_PAIRS[:3]
    stores = [sound_trials.pick([c for c in esc10 if c.label in pair], rng) for pair in pairs]
    counts = false_events("yamnet", stores, [sound_trials.digits(data), esc10])
    rows = zip(map(" and ".join, pairs), counts, strict=True)
    print_table(["Taught to yamnet", "False events in an hour"], rows)


PARTS = stream, beeps, untaught, untaught_real


def run(arguments, targets):
    for part in arguments.parts:
        part(arguments.data, targets)
