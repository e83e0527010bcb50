"""Two states of a scene that differ in a small patch, each taught once in a light of its own.

Scenes come from all four photo sets, but from no photo that the default model was fitted on.
"""

from collections import Counter, defaultdict
from itertools import product

import numpy as np

from tools.kit import datasets, simulated_camera
from tools.kit.datasets import PHOTO_SETS, photo_set
from tools.kit.report import print_table
from tools.kit.simulated_camera import PATCH_KINDS, STRANGE_LIGHTS, daylight, film, night

FAINT = ", if the patch hardly shows in grey"
STATES = "shut", "open"
TAKE_FRAMES, TEST_FRAMES = 4, 4
REGION_WIDTHS = 1.5, 3, 5  # in patches


def unseen_photos(data, name):
    return sorted(path for paths in photo_set(data, name).values() for path in paths)[1::2]


def teach(box, frames, make_light, random):
    for state, frame in zip(STATES, frames, strict=True):
        light = make_light(random)
        box.teach(state, [film(frame, light, random) for _ in range(TAKE_FRAMES)])


def outcomes(box, frames, make_light, random, count=TEST_FRAMES):
    tally = Counter()
    for state, frame in zip(STATES, frames, strict=True):
        for _ in range(count):
            label = box.classify(film(frame, make_light(random), random)).label
            tally["unknown" if label is None else "right" if label == state else "opposite"] += 1
    return tally


def trials(model, number, photos, kind, width):
    """The name and tally of each trial on one pair of scenes."""
    random = np.random.default_rng(number)
    frames, _ = simulated_camera.two_states(photos, random, 0.1, kind)
    with datasets.empty_box(model) as box:
        teach(box, frames, daylight, random)
        yield "10% patch", outcomes(box, frames, daylight, random)
        yield "Taught by day, seen at night", outcomes(box, frames, night, random, 1)
        for name, light in STRANGE_LIGHTS.items():
            tally = outcomes(box, frames, lambda _, light=light: light, random, 1)
            yield f"Taught by day, seen in {name}", tally
        teach(box, frames, night, random)
        yield "Day and night takes, by day", outcomes(box, frames, daylight, random, 2)
        faint = "" if simulated_camera.differ_at_night(frames) else FAINT
        yield f"Day and night takes, at night{faint}", outcomes(box, frames, night, random, 2)

    frames, place = simulated_camera.two_states(photos, random, 0.03, kind)
    with datasets.empty_box(model, region=simulated_camera.region_around(*place, width)) as box:
        teach(box, frames, daylight, random)
        yield f"3% patch, region {width} times as wide", outcomes(box, frames, daylight, random)


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")
    parser.add_argument("--scenes", type=int, default=648)


def run(arguments, targets):
    sets = [unseen_photos(arguments.data, name) for name in PHOTO_SETS]
    tallies = defaultdict(Counter)
    mixes = list(product(sets, PATCH_KINDS, REGION_WIDTHS))
    for number in range(arguments.scenes):
        for name, tally in trials(arguments.model, number, *mixes[number % len(mixes)]):
            tallies[name] += tally

    rows = []
    for name, tally in sorted(tallies.items()):
        shares = [100 * tally[key] / tally.total() for key in ("right", "unknown", "opposite")]
        rows.append([name, *map("{:.1f}".format, shares)])
        if name.startswith("Taught by day") or name.endswith(FAINT):
            targets.at_most(f"{name}: % opposite", shares[2], 5)
        else:
            targets.at_least(f"{name}: % right", shares[0], 95)
    print_table(["% of frames", "Right", "Unknown", "Opposite"], rows)
