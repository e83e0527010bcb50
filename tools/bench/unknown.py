"""How many right answers are kept, and how many things that were never taught are unknown."""

from collections import defaultdict

import numpy as np

from tools.kit import datasets, simulated_camera
from tools.kit.datasets import PHOTO_SETS, Labelled, percent, photo_set
from tools.kit.report import print_table

ONE_CLASS, TAKES = "one class of 20", "one take a class"
REPORTED = "1 a class", "2 a class", "3 a class"
REQUIRED = "5 a class", "20 a class", ONE_CLASS, TAKES


def filmed_takes(model, folders, random):
    """Eight near copies of one photo a class, and the same photos in other light and framing."""
    taught, unseen = [], []
    for paths in folders.values():
        photo = simulated_camera.open_photo(paths[random.integers(len(paths))])
        light = simulated_camera.daylight(random, shadow=False)
        taught.append([simulated_camera.film(photo, light, random, shake=0.03) for _ in range(8)])
        unseen.append(
            [
                simulated_camera.film(photo, simulated_camera.daylight(random), random, 0.12)
                for _ in range(8)
            ]
        )
    with datasets.empty_box(model) as box:
        return datasets.embed_folders(box, taught), datasets.embed_folders(box, unseen)


def split_for(arguments, name, photos, case, seed) -> tuple[Labelled, Labelled]:
    random = np.random.default_rng(seed)
    count = photos.classes.max() + 1
    if case == TAKES:
        return filmed_takes(arguments.model, photo_set(arguments.data, name), random)
    if case == ONE_CLASS:
        return datasets.split(photos, 20 * (np.arange(count) == seed % count), random, tested=100)
    return datasets.split(photos, [int(case.split()[0])] * count, random)


def measure(arguments, sets, name, case):
    """The percentages kept, and refused of each other set."""
    kept, refused = [], defaultdict(list)
    for seed in range(arguments.seeds):
        taught, unseen = split_for(arguments, name, sets[name], case, seed)
        with datasets.taught_box(arguments.model, taught) as box:
            answers = datasets.answers(box.index.classify_many(unseen.vectors))
            kept.extend(answers.known[answers.best == unseen.classes])
            for other in sets.keys() - {name}:
                untaught = sets[other].vectors[seed::7]
                refused[other].extend(~datasets.answers(box.index.classify_many(untaught)).known)
    return percent(kept), [percent(hits) for hits in refused.values()]


def untaught_refused(arguments, photos):
    """With 20 photos of all classes but one, the percentage of that one that is unknown."""
    refused, numbers = [], np.unique(photos.classes)
    for seed in range(arguments.seeds):
        missing = seed % len(numbers)
        taught, _ = datasets.split(photos, 20 * (numbers != missing), np.random.default_rng(seed))
        with datasets.taught_box(arguments.model, taught) as box:
            untaught = photos.vectors[photos.classes == missing]
            refused.extend(~datasets.answers(box.index.classify_many(untaught)).known)
    return percent(refused)


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")
    parser.add_argument("--seeds", type=int, default=5)


def run(arguments, targets):
    sets = datasets.embed_sets(arguments.data, arguments.model)

    rows = []
    for case in REPORTED + REQUIRED:
        kept, refused = zip(*(measure(arguments, sets, name, case) for name in sets), strict=True)
        rows.append([case, *map("{:.0f} / {:.0f}".format, kept, np.mean(refused, axis=1))])
        if case in REQUIRED:
            targets.at_least(f"{case}: % kept, worst set", min(kept), 90)
            targets.at_least(f"{case}: % refused, worst pair of sets", np.min(refused), 90)
    untaught = [f"- / {untaught_refused(arguments, photos):.0f}" for photos in sets.values()]
    rows.append(["untaught class of the same set", *untaught])
    print_table(["% kept / % refused", *PHOTO_SETS], rows)
