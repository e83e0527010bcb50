"""Pairs of beep patterns that share a pitch, with echo and a machine, and five clips a pattern.

A pattern is told apart if it gives its own event, within a second of its end, and no other.
"""

from collections import defaultdict

import numpy as np

from tools.bench.sound_events import Played, in_seconds, lay_out
from tools.kit import sound_trials
from tools.kit.report import print_table
from tools.kit.simulated_sound import at_level, beep_pattern, echoed, machine, samples

NEEDS_DATA = False
DIFFERENCES = "count", "beep", "pause", "order", "all"
MACHINE = -45, -30  # dB; the beeps are at -25


def add_arguments(parser):
    parser.add_argument("--model", default="yamnet")
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)


def pair(difference, rng):
    """Two lists of seconds on and off, each of two beeps or more and at most five seconds."""

    def even():
        return [(rng.uniform(0.08, 0.5), rng.uniform(0.1, 0.5))] * rng.integers(2, 5)

    while True:
        one = even()
        (on, off), count = one[0], len(one)
        if difference == "order":
            one = [*one, (2.5 * on, off)]
        other = {
            "count": one + one[: rng.integers(1, 3)],
            "beep": [(2 * on, off)] * count,
            "pause": [(on, 2 * off)] * count,
            "order": one[::-1],
            "all": even(),
        }[difference]
        distinct = difference != "all" or len(other) != count
        if distinct and max(np.sum(each) - each[-1][1] for each in (one, other)) <= 5:
            return one, other


def trial(model, difference, rng):
    """Whether each pattern played was told apart, and whether each single beep fired."""
    pitch, decay = 600 * 2 ** rng.uniform(0, 2.8), rng.uniform(0.2, 0.6)
    patterns = dict(zip("AB", pair(difference, rng), strict=True))

    def played(notes):
        uneven = np.array(notes) * rng.normal(1, 0.015, (len(notes), 2))
        dry = beep_pattern(pitch * rng.normal(1, 0.002), uneven)
        return at_level(echoed(dry, decay, rng.uniform(0.3, 1), rng), -25), len(dry)

    def example(label):
        sound = np.pad(played(patterns[label])[0], samples(0.6))
        return Played(label, sound + machine(len(sound), rng.uniform(-60, MACHINE[1]), rng))

    singles = [patterns["A"][:1], patterns["B"][-1:], [(0.05, 0)]]
    order = [*((label, patterns[label]) for label in "ABBAAB"), *((None, s) for s in singles)]
    sounds = [(label, *played(notes)) for label, notes in order]
    seconds = sum(len(sound) for _, sound, _ in sounds) / samples(1) + 3.5 * len(sounds) + 6
    stream, truth = lay_out((each[:2] for each in sounds), seconds, (3, 3.5), rng)
    stream += machine(len(stream), rng.uniform(*MACHINE), rng)
    examples = [example(label) for label in "AB" * sound_trials.TAUGHT]
    with sound_trials.taught(model, examples) as box:
        [events] = sound_trials.events([box], in_seconds(stream))
    for (label, start, _), (*_, length) in zip(truth, sounds, strict=True):
        end = start + length / samples(1)
        own = [event for event in events if start <= event.time <= end + 3]
        if label is None:
            yield "single", bool(own), np.nan
        else:
            right = [event.label for event in own] == [label] and own[0].time <= end + 1
            yield difference, right, own[0].time - end if own else np.nan


def run(arguments, targets):
    outcomes = defaultdict(list)
    for number in range(arguments.pairs):
        rng = np.random.default_rng([arguments.seed, number])
        for case, *outcome in trial(arguments.model, DIFFERENCES[number % len(DIFFERENCES)], rng):
            outcomes[case].append(outcome)
    singles = np.array(outcomes.pop("single"))[:, 0]
    outcomes["Every pair"] = [outcome for own in outcomes.values() for outcome in own]
    rows = [
        (case, len(own), 100 * own[:, 0].mean(), *np.nanpercentile(own[:, 1], [50, 100]).tolist())
        for case, own in ((case, np.array(own)) for case, own in outcomes.items())
    ]
    print_table(["They differ in", "Played", "Told apart %", "Median delay, s", "Most"], rows)
    targets.at_least("Patterns told apart, %", rows[-1][2], 95)
    targets.at_most(f"Single beeps that raise one, % of {len(singles)}", 100 * singles.mean(), 2)
