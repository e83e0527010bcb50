"""Whether `area` follows a thing that has moved, and a door keeps its state as someone passes."""

from collections import defaultdict

import numpy as np
from PIL import Image

from teachbox.pipeline.tracking import Tracker
from teachbox.sources.base import Frame
from tools.combiner import staging
from tools.combiner.material import FOLDS, Material, pick
from tools.kit import datasets
from tools.kit.report import print_table
from tools.kit.simulated_camera import HEIGHT, SIZE, film

SCENES = 120


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")


def located(box, material, random):
    """For each view of real things in a real place: its case, and whether the area's middle hit."""
    place = pick(material.places, random).resize(SIZE)
    count = pick([1, 3, 4], random)
    things = [material.objects[n] for n in random.permutation(len(material.objects))[:count]]
    for number, thing in enumerate([*things, None] if count > 1 else things):
        frame = staging.show(place, thing, random, later=False)
        box.teach(str(number), film(frame, staging.steady_light(random), random))
    for thing in things:
        other = staging.place(material, random)
        for case, where, size in (
            ("Moved", place, 0.5),
            ("Half size", place, 0.25),
            ("Other place", other, 0.5),
        ):
            at = 0.5 + random.choice([-1, 1], 2) * random.uniform(0.1, 0.25, 2)
            frame = staging.show(where, thing, random, size=size, at=at)
            if area := box.classify(film(frame, staging.steady_light(random), random)).area:
                x, y = (np.add(area[:2], np.divide(area[2:], 2)) * SIZE).astype(int)
                hit = (frame[y, x] != np.asarray(where)[y, x]).any()
                yield case + ("" if count > 1 else ", one class"), hit


def passed(box, material, random):
    """Each frame's steady and own label, as a figure passes a door in one to four seconds."""
    frames, part = staging.door(material, random)
    if random.random() < 0.5:
        margin = 0.2 * np.subtract(part[2:], part[:2])
        corner, end = (part[:2] - margin).clip(0), np.minimum(part[2:] + margin, SIZE)
        box.region = [*(corner / SIZE), *((end - corner) / SIZE)]
    for number, frame in enumerate(frames):
        box.teach(str(number), film(frame, staging.steady_light(random), random))
    figure, height = staging.figure(random), (part[3] - part[1]) * random.uniform(0.8, 1.3)
    sampler, tracker = box.modality.sampler(box.region, live=True), Tracker(box.modality, box.index)
    for number, across in enumerate(np.linspace(-0.2, 1.2, random.integers(15, 60))):
        frame = Image.fromarray(frames[0])
        staging.paste(
            frame, figure, height / figure.height, (across, (part[3] - height / 2.4) / HEIGHT)
        )
        filmed = film(np.asarray(frame), lambda frame: frame, random)
        for step in map(tracker.step, sampler.feed(Frame(filmed, number / 15))):
            yield step.decision.label, step.prediction.label


def run(arguments, targets):
    materials = [Material(arguments.data, fold) for fold in FOLDS]
    hits, walks = defaultdict(list), []
    for scene in range(SCENES):
        material, random = materials[scene % len(materials)], np.random.default_rng(scene)
        with datasets.empty_box(arguments.model) as box:
            for case, hit in located(box, material, random):
                hits[case].append(hit)
        with datasets.empty_box(arguments.model) as box:
            walks.append(
                [
                    set(labels) != {"0"}
                    for labels in zip(*passed(box, material, random), strict=True)
                ]
            )
    rows = [[case, len(hits[case]), datasets.percent(hits[case])] for case in sorted(hits)]
    print_table(["Views", "With an area", "% whose middle is on the thing"], rows)
    events, doubts = 100 * np.mean(walks, axis=0)
    print_table(["Walks", "% with a doubtful frame", "% with an event"], [[SCENES, doubts, events]])
    targets.at_least("Moved: % of areas on the thing", datasets.percent(hits["Moved"]), 95)
    targets.at_most("% of walks with an event", events, 1)
