"""Finding faulty parts from 16 good ones, beside PatchCore on ResNet-18 with FAISS.

DATA holds data/real/defects. Each seed draws other good parts to teach, and tests on all the rest.
"""

import time
from collections import defaultdict

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

import teachbox
from tools.kit.patchcore import PatchCore
from tools.kit.report import print_table

ONE_THREAD = True
TAUGHT, SEEDS = 16, 5
LEAST_AUROC = {"mobilenet": 91, "dinov2": 94}


def add_arguments(parser):
    parser.add_argument("--models", nargs="+", default=list(LEAST_AUROC))


def touches(area, mask_file):
    mask = np.asarray(Image.open(mask_file).convert("RGB"), int)
    mask = np.abs(mask - np.median(mask, axis=(0, 1))).max(axis=2) > 64
    corners = area.left, area.top, area.left + area.width, area.top + area.height
    left, top, right, bottom = np.rint(np.array(corners) * (mask.shape[::-1] * 2)).astype(int)
    return mask[top:bottom, left:right].any()


def timed(function, items):
    """Each result, and the median CPU milliseconds."""
    results, times = [], []
    for item in items:
        started = time.process_time()
        results.append(function(item))
        times.append(time.process_time() - started)
    return results, 1000 * np.median(times)


def trial(models, folder, seed, scratch):
    """By method, the figures of one draw."""
    good, faulty = (sorted((folder / state).iterdir()) for state in ("good", "faulty"))
    good = [good[n] for n in np.random.default_rng(seed).permutation(len(good))]
    files = [*good[TAUGHT:], *faulty]
    is_faulty = np.arange(len(files)) >= len(good) - TAUGHT
    pictures = [np.asarray(Image.open(file).convert("RGB")) for file in files]
    masks = [folder / "masks" / f"{file.stem}.png" for file in files]

    peer = PatchCore([np.asarray(Image.open(file).convert("RGB")) for file in good[:TAUGHT]])
    scores, took = timed(peer.score, pictures)
    yield "PatchCore", {"AUROC": 100 * roc_auc_score(is_faulty, scores), "ms a part": took}
    for model in models:
        with teachbox.open(scratch / f"{model}-{folder.name}-{seed}", model) as box:
            box.teach("part", good[:TAUGHT], inspect=True)
            answers, took = timed(box.classify, pictures)
        caught = np.array([answer.faulty for answer in answers])
        rejected = np.array([answer.label is None for answer in answers])
        found = zip(answers, masks, caught & is_faulty, strict=True)
        located = [touches(answer.area, mask) for answer, mask, it in found if it and mask.exists()]
        figures = {
            "AUROC": 100 * roc_auc_score(is_faulty, [answer.flaw for answer in answers]),
            "Caught": 100 * caught[is_faulty].mean(),
            "Good rejected": 100 * rejected[~is_faulty].mean(),
            "ms a part": took,
        }
        yield model, figures | ({"On the mask": 100 * np.mean(located)} if located else {})


def run(arguments, targets):
    found = defaultdict(lambda: defaultdict(list))
    for folder in sorted((arguments.data / "data" / "real" / "defects").iterdir()):
        for seed in range(SEEDS):
            for method, figures in trial(arguments.models, folder, seed, arguments.scratch):
                for name, figure in figures.items():
                    found[method, folder.name][name].append(figure)
                    found[method, "mean"][name].append(figure)
    mean = {key: {n: np.mean(each) for n, each in row.items()} for key, row in found.items()}
    names = "AUROC", "Caught", "Good rejected", "On the mask", "ms a part"
    rows = [[", ".join(key), *(mean[key].get(name, "") for name in names)] for key in sorted(mean)]
    print_table(["%", *names], rows)

    peer = mean["PatchCore", "mean"]
    for model in arguments.models:
        own = mean[model, "mean"]
        targets.at_least(f"{model}: AUROC", own["AUROC"], LEAST_AUROC.get(model, 0))
        targets.at_least(f"{model}: AUROC over the peer's", own["AUROC"] - peer["AUROC"], 0)
        targets.at_least(f"{model}: % caught", own["Caught"], 65)
        targets.at_most(f"{model}: % of good rejected", own["Good rejected"], 5)
        targets.at_least(f"{model}: % on the mask", own["On the mask"], 85)
        if model == "mobilenet":
            targets.at_most("Time, × the peer's", own["ms a part"] / peer["ms a part"], 1 / 3)
