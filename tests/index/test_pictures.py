"""The learned rule with the default model, on real photos."""

import numpy as np
import pytest

from teachbox import Region
from tests.drawn import view, views
from tools.kit import datasets, simulated_camera
from tools.kit.datasets import PHOTO_SETS
from tools.kit.simulated_camera import PATCH_KINDS, STRANGE_LIGHTS, daylight, film, night


@pytest.fixture
def box():
    with datasets.empty_box("mobilenet") as box:
        yield box


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def scenery(photos):
    return [path for name in PHOTO_SETS for path in sorted((photos / name).glob("*/*"))[1::40]]


@pytest.fixture(scope="module")
def sets(photos):
    with datasets.empty_box("mobilenet") as box:
        return {
            name: datasets.embed_folders(
                box,
                [sorted(folder.iterdir())[::2] for folder in sorted((photos / name).glob("*/"))],
            )
            for name in ("rubbish", "flowers")
        }


def teach(box, frames, make_light, random):
    for state, frame in enumerate(frames):
        light = make_light(random)
        box.teach(str(state), [film(frame, light, random) for _ in range(3)])


def labels(box, frames, make_light, random):
    """For each state, whether it was named, or None for unknown."""
    answers = [box.classify(film(frame, make_light(random), random)).label for frame in frames]
    return [label and label == str(state) for state, label in enumerate(answers)]


def forget_all(box):
    for label in box.classes():
        box.forget(label)


@pytest.mark.parametrize(("name", "other"), [("rubbish", "flowers"), ("flowers", "rubbish")])
def test_five_photos_a_class(sets, random, name, other):
    right, kept, refused = [], [], []
    for _ in range(3):
        taught, unseen = datasets.split(sets[name], [5] * 5, random)
        with datasets.taught_box("mobilenet", taught) as box:
            answers = datasets.answers(box.index.classify_many(unseen.vectors))
            refused.extend(~datasets.answers(box.index.classify_many(sets[other].vectors)).known)
        right.extend(answers.best == unseen.classes)
        kept.extend(answers.known[answers.best == unseen.classes])
    assert np.mean(right) > 0.55
    assert min(np.mean(kept), np.mean(refused)) > 0.9


@pytest.mark.parametrize("share", [0.1, 0.03])
def test_a_patch_is_seen_in_new_light(box, scenery, random, share):
    answers = []
    for kind in PATCH_KINDS * 2:
        frames, place = simulated_camera.two_states(scenery, random, share, kind)
        box.region = Region() if share == 0.1 else simulated_camera.region_around(*place, 3)
        teach(box, frames, daylight, random)
        for _ in range(3):
            answers += labels(box, frames, daylight, random)
        forget_all(box)
    assert answers.count(True) >= (0.93 if share == 0.1 else 0.85) * len(answers)
    assert answers.count(False) <= 0.05 * len(answers)


def test_strange_light_is_unknown_until_it_is_taught(box, scenery, random):
    strange, taught = [], []
    for kind in PATCH_KINDS:
        frames, _ = simulated_camera.two_states(scenery, random, 0.1, kind)
        teach(box, frames, daylight, random)
        for light in STRANGE_LIGHTS.values():
            strange += labels(box, frames, lambda _, light=light: light, random)
        teach(box, frames, night, random)
        for make_light in 2 * [
            daylight,
            night if simulated_camera.differ_at_night(frames) else daylight,
        ]:
            taught += labels(box, frames, make_light, random)
        forget_all(box)
    assert strange.count(False) <= 0.05 * len(strange) < 0.5 * len(strange) < strange.count(None)
    assert taught.count(True) >= 0.95 * len(taught)


def test_two_doors_beside_other_classes(box, random):
    scene = simulated_camera.resized(view("clock"))
    frames = [scene.copy() for _ in range(4)]
    for state, frame in enumerate(frames):
        frame[:32, :32] = 20 if state & 1 else 200
        frame[-32:, -32:] = (200, 30, 30) if state & 2 else (30, 30, 200)
    box.teach("mug", views("mug"))
    teach(box, frames, daylight, random)
    for _ in range(3):
        assert labels(box, frames, daylight, random) == [True] * 4
    assert box.classify(view("mug", 9)).label == "mug"


def test_the_light_itself_can_be_taught(box, random):
    scene = simulated_camera.resized(view("clock"))
    lamps = {"on": lambda frame: frame * 1.0, "off": lambda frame: frame * 0.35}
    for label, light in lamps.items():
        box.teach(label, [film(scene, light, random) for _ in range(4)])
    for label, light in lamps.items():
        assert box.classify(film(scene, light, random)).label == label


def test_a_second_class_counts_before_a_refit(box, sets):
    rubbish, flowers = sets["rubbish"], sets["flowers"]
    daisies = flowers.vectors[flowers.classes == 0]
    datasets.add_photos(box, "0", rubbish.vectors[:300])
    box.refit()
    datasets.add_photos(box, "1", daisies[:5])
    assert datasets.answers(box.index.classify_many(daisies[5:])).best.mean() > 0.9
    assert datasets.answers(box.index.classify_many(rubbish.vectors[300:])).best.mean() < 0.1


def test_any_angle_is_taught_on_request(box, photos):
    folders = sorted((photos / "hand-signs").iterdir())[:6]
    paths = {folder.name: min(folder.iterdir()) for folder in folders}

    def accuracy(rotate):
        forget_all(box)
        for label, path in paths.items():
            box.teach(label, [path], rotate=rotate)
        turns = [(label, angle) for label in paths for angle in (75, 130, 180, 280)]
        return np.mean(
            [box.classify(simulated_camera.turned(paths[n], a)).label == n for n, a in turns]
        )

    assert accuracy(rotate=False) < 0.6
    assert accuracy(rotate=True) > 0.85
    assert box.classes() == dict.fromkeys(paths, 1)
