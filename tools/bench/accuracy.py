"""The learned rule beside trained classifiers on the same embeddings, and its calibration.

Each peer gets the rule's own first step (square root, correlation, tap weights).
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from teachbox.rules.learned.normalise import Features
from tools.kit import datasets, simulated_camera
from tools.kit.datasets import PHOTO_SETS, percent, photo_set
from tools.kit.report import print_table

CASES = "1 a class", "5 a class", "20 a class", "uneven", "mixed"


def three_neighbours(rows, classes, queries):
    # Weights only settle three-way ties, in favour of the nearest.
    voter = KNeighborsClassifier(3, weights=lambda distances: 1 - 0.01 * distances)
    return voter.fit(rows, classes).predict(queries)


def class_means(rows, classes):
    return np.array([rows[classes == number].mean(axis=0) for number in np.unique(classes)])


def class_mean(rows, classes, queries):
    means = class_means(rows, classes)
    return (queries @ means.T / np.linalg.norm(means, axis=1)).argmax(axis=1)


def logistic(rows, classes, queries):
    return (
        LogisticRegression(alpha=0.01, class_weight="balanced").fit(rows, classes).predict(queries)
    )


def lda(rows, classes, queries):
    """Equal priors and Ledoit-Wolf shrinkage, solved through the rows, which are few."""
    means = class_means(rows, classes).astype(np.float64)
    residuals = rows - means[classes]
    if not residuals.any():
        return class_mean(rows, classes, queries)
    shrinkage = ledoit_wolf_shrinkage(residuals, assume_centered=True)
    gram = residuals @ residuals.T
    ridge = shrinkage / (1 - shrinkage) * np.trace(gram) / rows.shape[1]
    weights = means - means @ residuals.T @ np.linalg.solve(
        gram + ridge * np.eye(len(gram)), residuals
    )
    return (queries @ weights.T - (weights * means).sum(axis=1) / 2).argmax(axis=1)


PEERS = {"3-NN": three_neighbours, "class mean": class_mean, "logistic": logistic, "LDA": lda}


def split_for(photos, case, seed):
    random = np.random.default_rng(seed)
    order = random.permutation(photos.classes.max() + 1)
    if case == "uneven":
        return datasets.split(photos, np.where(order < round(len(order) / 3), 50, 5), random)
    if case == "mixed":
        parts = datasets.split(photos, [10] * len(order), random)
        return [part._replace(classes=order[part.classes] % 2) for part in parts]
    return datasets.split(photos, [int(case.split()[0])] * len(order), random)


def calibration_error(confidence, right):
    """The mean gap between confidence and accuracy, over ten bands of confidence."""
    bands = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bands, confidence - right)).sum() / len(right))


def compare(model, photos, case, seeds):
    """Each method's accuracy, and the rule's calibration error."""
    right, confidence = defaultdict(list), []
    for seed in range(seeds):
        taught, unseen = split_for(photos, case, seed)
        with datasets.taught_box(model, taught) as box:
            answers = datasets.answers(box.index.classify_many(unseen.vectors))
            params = box.index.builder.params
        right["learned"].extend(answers.best == unseen.classes)
        confidence.extend(answers.confidence)
        features = Features(params, Features.fit(params, taught.vectors))
        for name, peer in PEERS.items():
            guesses = peer(features(taught.vectors), taught.classes, features(unseen.vectors))
            right[name].extend(guesses == unseen.classes)
    error = calibration_error(np.array(confidence), np.array(right["learned"]))
    return {name: percent(hits) for name, hits in right.items()}, error


def share_of_favoured(model, photos, seed, *, more=0, copies=0):
    """The answers that one class gets, in percent of its due. Every class has 5 photos or more."""
    random = np.random.default_rng(seed)
    count = photos.classes.max() + 1
    favoured = seed % count
    taught, unseen = datasets.split(photos, 5 + more * (np.arange(count) == favoured), random)
    rows = np.arange(len(taught.classes)).repeat(1 + copies * (taught.classes == favoured))
    taught = taught.pick(rows)
    # About as much as sensor noise moves an embedding.
    noisy = taught.vectors * random.lognormal(0, 0.15, taught.vectors.shape).astype(np.float32)
    with datasets.taught_box(model, taught._replace(vectors=noisy)) as box:
        best = datasets.answers(box.index.classify_many(unseen.vectors)).best
    return count * percent(best == favoured)


def turned_accuracy(model, folders, *, rotate):
    """With 5 photos a class, on others at any angle."""
    random = np.random.default_rng(0)
    right = []
    with datasets.empty_box(model) as box:
        for label, paths in folders.items():
            box.teach(label, paths[:100:20], rotate=rotate)
        box.refit()
        for label, paths in folders.items():
            frames = [simulated_camera.turned(path, random.uniform(0, 360)) for path in paths[1::4]]
            right += [answer.best == label for answer in box.classify_many(frames)]
    return percent(right)


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--extra", type=Path, help="one more set, which stays out of the means")


def run(arguments, targets):
    model, seeds = arguments.model, arguments.seeds
    sets = datasets.embed_sets(arguments.data, model)
    if arguments.extra:
        folders = [sorted(path.iterdir())[:130] for path in sorted(arguments.extra.iterdir())]
        with datasets.empty_box(model) as box:
            sets[arguments.extra.name] = datasets.embed_folders(box, folders)

    results = {
        (name, case): compare(model, sets[name], case, seeds) for name in sets for case in CASES
    }

    def accuracy(method, names=PHOTO_SETS):
        return np.array([np.mean([results[n, case][0][method] for n in names]) for case in CASES])

    print_table(["Accuracy %", *CASES], [[m, *accuracy(m)] for m in (*PEERS, "learned")])
    rows = []
    for name in sets:
        best = np.max([accuracy(peer, [name]) for peer in PEERS], axis=0)
        rows.append([name, *map("{:.1f} ({:.1f})".format, accuracy("learned", [name]), best)])
    print_table(["learned (best peer)", *CASES], rows)
    errors = {name: [results[name, case][1] for case in CASES] for name in sets}
    rows = [[name, *map("{:.2f}".format, errors[name])] for name in sets]
    print_table(["Calibration error", *CASES], rows)

    favours = {
        "as the others": {},
        "50 photos": {"more": 45},
        "each photo 20 times": {"copies": 19},
    }
    rows = [
        [
            how,
            *(
                np.mean(
                    [share_of_favoured(model, sets[name], seed, **favour) for seed in range(10)]
                )
                for name in PHOTO_SETS
            ),
        ]
        for how, favour in favours.items()
    ]
    print_table(["Answers for one class, % of its due", *PHOTO_SETS], rows)
    rows = [
        [
            rotate,
            *(
                turned_accuracy(model, photo_set(arguments.data, name), rotate=rotate)
                for name in PHOTO_SETS
            ),
        ]
        for rotate in (False, True)
    ]
    print_table(["Accuracy % at any angle, with rotate", *PHOTO_SETS], rows)

    ours = accuracy("learned")
    leads = ours - np.max([accuracy(peer) for peer in PEERS], axis=0)
    for case, lead in zip(CASES[1:], leads[1:], strict=True):
        targets.at_least(
            f"Points over the best peer, {case}", lead, 4 if case == "uneven" else -0.5
        )
    targets.at_least("Points over 3-NN", (ours - accuracy("3-NN"))[1:].mean(), 7)
    targets.at_least("Points over class mean, 1 a class", (ours - accuracy("class mean"))[0], -1)
    worst = np.mean([errors[name] for name in PHOTO_SETS], axis=0).max()
    targets.at_most("Mean calibration error, worst case", worst, 0.1)
