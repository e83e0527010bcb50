"""The learned rule on made-up embeddings, where the right answer is known."""

import zlib
from functools import partial

import numpy as np
import pytest

from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Cells, Tuning
from teachbox.errors import ModelError
from teachbox.index.building import IndexBuilder
from teachbox.rules.learned.class_stats import ClassStats
from teachbox.rules.learned.leave_one_out import leave_one_out
from teachbox.rules.learned.whitening import fit_whitening, whiten
from teachbox.rules.training_set import TrainingSet
from teachbox.store.snapshot import Entry

DIMENSION = 256
DEFAULTS = Tuning()


class World:
    """Classes that differ by `gap`, in embeddings that vary most along a few shared directions."""

    def __init__(self, gap, seed=0, nuisance=1.0):
        self.random = np.random.default_rng(seed)
        self.centres = gap * self.random.normal(size=(8, DIMENSION))
        self.nuisances = nuisance * self.random.normal(size=(4, DIMENSION)) / 2

    def draw(self, classes):
        shared = self.random.normal(size=(len(classes), 4)) @ self.nuisances
        own = self.random.normal(size=(len(classes), DIMENSION))
        return (self.centres[classes] + shared + own).astype(np.float32)

    def copies(self, rows, count):
        rows = rows.repeat(count, axis=0)
        return rows + self.random.normal(0, 0.1, rows.shape).astype(np.float32)


def fit_for(medium, rows, classes, bursts=None, tuning=DEFAULTS, **settings):
    bursts = range(len(rows)) if bursts is None else bursts
    entries = [
        Entry(number, str(number), str(label), "take", str(burst), 1, zlib.crc32(rows[number]))
        for number, (label, burst) in enumerate(zip(classes, bursts, strict=True))
    ]
    training_set = TrainingSet(entries, lambda numbers: rows[list(numbers)])
    model = ModelIdentity("made up", "0" * 64, medium, (DIMENSION,))
    return IndexBuilder.checked(model, tuning, **settings).fit(training_set)


@pytest.fixture(params=["picture", "sound"], ids=["combiner", "threshold"])
def fit(request):
    return partial(fit_for, request.param)


def guesses(classifier, queries):
    return np.array([int(classifier.classify(query).best) for query in queries])


def known(classifier, queries):
    return np.mean([classifier.classify(query).label is not None for query in queries])


def nearest_mean(rows, classes, queries):
    means = np.array([rows[classes == number].mean(axis=0) for number in np.unique(classes)])
    return np.square(queries[:, None] - means).sum(axis=2).argmin(axis=1)


def test_one_example_of_one_class(fit):
    world = World(gap=1)
    row = world.draw([0])
    classifier = fit(row, [0])
    answer = classifier.classify(world.copies(row, 1)[0])
    assert (answer.label, answer.confidence) == ("0", 1.0)
    assert known(classifier, world.draw([1, 2, 3, 4])) == 0


def test_one_example_a_class_does_as_well_as_the_class_mean(fit):
    world, classes, truth = World(gap=0.6, nuisance=0.4), np.arange(6), np.arange(600) % 6
    rows, queries = world.draw(classes), world.draw(truth)
    peer = np.mean(nearest_mean(rows, classes, queries) == truth)
    assert np.mean(guesses(fit(rows, classes), queries) == truth) >= peer - 0.01 > 0.4


def test_it_learns_what_to_ignore(fit):
    world, classes, truth = World(0.3, nuisance=1.5), np.arange(60) % 6, np.arange(600) % 6
    rows, queries = world.draw(classes), world.draw(truth)
    peer = np.mean(nearest_mean(rows, classes, queries) == truth)
    assert np.mean(guesses(fit(rows, classes), queries) == truth) > peer + 0.3


@pytest.mark.parametrize("many", [20, 100])
def test_many_examples_against_one(fit, many):
    shares, classes, truth = [], np.array([0] * many + [1]), np.arange(200) % 2
    for seed in range(6):
        world = World(gap=0.6, seed=seed, nuisance=0.5)
        best = guesses(fit(world.draw(classes), classes), world.draw(truth))
        shares.append([np.mean(best[truth == number] == number) for number in (0, 1)])
    assert np.mean(shares, axis=0).min() > 0.85


@pytest.mark.parametrize("as_bursts", [True, False], ids=["presses", "separate photos"])
def test_more_takes_win_no_more_answers(fit, as_bursts):
    shares, takes, truth = [], np.array([0, 0, 0, 1, 2, 3]), np.arange(200) % 4
    for seed in range(8):
        world = World(gap=0.5, seed=seed, nuisance=0.3)
        bursts = np.arange(len(takes)).repeat(10) if as_bursts else None
        classifier = fit(world.copies(world.draw(takes), 10), takes.repeat(10), bursts)
        shares.append(np.mean(guesses(classifier, world.draw(truth)) == 0))
    assert np.mean(shares) == pytest.approx(0.25, abs=0.05)


def test_a_longer_press_changes_hardly_any_answer(fit):
    world, classes = World(gap=0.3), np.arange(20) % 4
    rows, queries = world.draw(classes), world.draw(np.arange(400) % 4)
    longer = np.concatenate([rows, world.copies(rows[classes == 0], 30)])
    after = guesses(fit(longer, [*classes, *[0] * 150]), queries)
    assert np.mean(after == guesses(fit(rows, classes), queries)) > 0.9


@pytest.mark.parametrize(("gap", "nuisance", "each"), [(0.15, 0, 20), (0.2, 2, 10), (0.3, 0.5, 5)])
def test_the_scans_confidence_is_the_share_of_right_answers(gap, nuisance, each):
    errors, classes, truth = [], np.arange(6 * each) % 6, np.arange(300) % 6
    for seed in range(4):
        world = World(gap, seed, nuisance)
        answers = map(fit_for("sound", world.draw(classes), classes).classify, world.draw(truth))
        errors += [a.confidence - (int(a.best) == t) for a, t in zip(answers, truth, strict=True)]
    assert abs(np.mean(errors)) < 0.08


def test_leave_one_out_predicts_the_variance_of_new_rows():
    world = World(gap=0)
    seen = [
        ClassStats(rows, rows, np.arange(10), np.inf) for rows in map(world.draw, [[0] * 10] * 4)
    ]
    fitted = fit_whitening(seen)
    new = world.draw([0] * 1000)
    met = np.square(new - (new @ fitted["axes"].T * fitted["cuts"]) @ fitted["axes"]).sum(axis=1)
    means = whiten(np.array([each.mean for each in seen]) - fitted["centre"], fitted)
    variance, _ = leave_one_out(seen, means, np.ones(4), fitted, 1.0)
    assert variance == pytest.approx(met.mean(), rel=0.07)


@pytest.mark.parametrize("offset", [0, 3], ids=["unlike", "all alike"])
def test_untaught_things_are_unknown_with_no_tuning(fit, offset):
    world, classes = World(gap=1.5, nuisance=0.5), np.arange(20) % 4
    world.centres += offset * world.random.normal(size=DIMENSION)
    classifier = fit(world.draw(classes), classes)
    assert known(classifier, world.draw(np.arange(200) % 4)) > 0.95
    assert known(classifier, world.draw(4 + np.arange(200) % 4)) < 0.05


def test_a_varied_class_is_not_held_to_a_tight_ones_limit(fit):
    world, classes = World(gap=1, nuisance=0), np.arange(60) % 3
    world.centres[:2] *= 2.5
    assert known(fit(world.draw(classes), classes), world.draw([2] * 200)) > 0.9


def test_sensitivity_moves_the_limit(fit):
    world, classes = World(gap=1), np.arange(20) % 4
    rows = world.draw(classes)
    blends = np.linspace(0, 1, 100, dtype=np.float32)[:, None]
    queries = blends * world.draw([0] * 100) + (1 - blends) * world.draw([7] * 100)
    strict, usual, lenient = (
        known(fit(rows, classes, sensitivity=s), queries) for s in (0, 0.5, 1)
    )
    assert strict + 0.1 < usual < lenient - 0.1


def test_cells_that_fit_no_tap_are_refused(fit):
    with pytest.raises(ModelError, match=r"tuning\.cells"):
        fit(World(gap=1).draw([0]), [0], tuning=Tuning(cells=Cells(8, 0.01, 0.35)))
