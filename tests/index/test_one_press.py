"""What one press teaches, on made-up things that the combiner was not fitted on."""

import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw

import teachbox
from teachbox import extractors
from teachbox.store import Store
from tests.drawn import save_video
from tools.kit import command

THINGS = "ball", "house", "fish"
MIDDLE = 0.5, 0.5


def frame(thing=None, at=MIDDLE, size=0.5, table=(150, 120, 90), seed=0):
    picture = Image.new("RGB", (320, 240), table)
    draw = ImageDraw.Draw(picture)
    for plank in range(30, 240, 60):
        draw.line((0, plank, 320, plank + 8), tuple(level - 25 for level in table), 2)

    def points(*given):
        return (
            (np.reshape(given, (-1, 2)) * size * 120 + np.multiply(at, (320, 240))).ravel().tolist()
        )

    if thing == "ball":
        draw.ellipse(points(-1, -1, 1, 1), "#d22")
        draw.pieslice(points(-1, -1, 1, 1), 20, 80, "white")
        draw.pieslice(points(-1, -1, 1, 1), 200, 260, "white")
    elif thing == "house":
        draw.rectangle(points(-0.8, -0.2, 0.8, 1), "#ec3")
        draw.polygon(points(-1, -0.2, 0, -1, 1, -0.2), "#333")
        draw.rectangle(points(-0.2, 0.3, 0.2, 1), "#621")
    elif thing == "fish":
        draw.polygon(points(0.3, 0, 1, -0.6, 1, 0.6), "#147")
        draw.ellipse(points(-1, -0.6, 0.6, 0.6), "#29d")
        draw.ellipse(points(-0.7, -0.3, -0.4, 0), "white")
    elif thing == "tree":
        draw.rectangle(points(-0.15, 0, 0.15, 1), "#421")
        for x, y in (-0.4, -0.1), (0.4, -0.1), (0, -0.5):
            draw.ellipse(points(x - 0.5, y - 0.5, x + 0.5, y + 0.5), "#283", "#151", 2)
    noise = np.random.default_rng(seed).normal(0, 2, (240, 320, 1))
    return (np.asarray(picture) + noise).clip(0, 255).astype(np.uint8)


def teach(box):
    for thing in THINGS:
        box.teach(thing, frame(thing))
    box.teach("empty", frame())


@pytest.fixture(params=[True, False], ids=["patches", "no patches"])
def box(request):
    if not request.param:
        Store(Path("store"), extractors.load("mobilenet").without_patches).close()
    with teachbox.open("store") as box:
        assert bool(box.extractor.patch_grids) == request.param
        teach(box)
        yield box


@pytest.fixture
def patches():
    with teachbox.open("store") as box:
        teach(box)
        yield box


def middle(area):
    return area.left + area.width / 2, area.top + area.height / 2


@pytest.mark.parametrize("at", [(0.25, 0.65), (0.75, 0.35)])
def test_a_thing_that_has_moved_is_recognised_and_located(box, at):
    for thing in THINGS:
        answer = box.classify(frame(thing, at, seed=1))
        assert (answer.label, answer.nearest[0].label) == (thing, thing)
        assert middle(answer.area) == pytest.approx(at, abs=0.18)  # the things are 0.5 high
    assert box.classify(frame(seed=1)).label == "empty"


def test_a_thing_is_recognised_on_another_table(box):
    labels = [box.classify(frame(thing, table=(200, 205, 215))).label for thing in THINGS]
    assert labels == list(THINGS)


def test_a_thing_is_recognised_at_half_the_size(patches):
    labels = [patches.classify(frame(thing, (0.7, 0.7), 0.25)).label for thing in THINGS]
    assert labels == list(THINGS)


def test_an_untaught_thing_is_unknown_until_it_is_taught(box):
    answer = box.classify(frame("tree"))
    assert (answer.label, answer.area) == (None, None)
    assert answer.familiarity < 0
    box.teach("tree", frame("tree"))
    assert box.classify(frame("tree", (0.3, 0.4))).label == "tree"


def test_the_area_is_in_fractions_of_the_whole_frame():
    def wide(picture):
        return np.hstack([np.zeros_like(picture), picture])

    with teachbox.open("store", region=(0.5, 0, 0.5, 1)) as box:
        for thing in *THINGS, None:
            box.teach(thing or "empty", wide(frame(thing)))
        moved = wide(frame("ball", (0.75, 0.35)))
        area = box.classify(moved).area
        [span] = box.timeline(save_video("moved.mp4", [moved] * 3))
        [change] = teachbox.watch(box, "moved.mp4")
    Image.fromarray(moved).save("moved.png")
    printed = command.teachbox("classify", "--json", "--store", "store", "moved.png").stdout
    assert command.json_lines(printed)[0]["area"] == list(area)
    for found in area, span.area, change.area:
        assert middle(found) == pytest.approx((0.875, 0.35), abs=0.07)
        assert found.width == pytest.approx(0.19, abs=0.08)


def test_nearest_names_the_example_whose_patches_matched(patches):
    take = patches.teach("ball", frame("tree", (0.75, 0.35)))  # a second look of one class
    [example] = patches.store.examples(take.id)
    first = patches.classify(frame("tree", (0.3, 0.6))).nearest[0]
    assert (first.id, first.label) == (example.id, "ball")
    assert first.share > 0.5


def test_sensitivity_adds_to_familiarity(patches):
    usual = patches.classify(frame("tree")).familiarity
    for sensitivity, more in (0, -1), (1, 1):
        with teachbox.open("store", sensitivity=sensitivity) as box:
            assert box.classify(frame("tree")).familiarity == pytest.approx(usual + more)


@pytest.mark.parametrize("settings", [{"segments": 1}, {"segments": 1672}, {"rule": "vote"}])
def test_segments_cut_the_vector_without_its_patches(patches, settings):
    with teachbox.open("store", **settings) as box:
        assert [box.classify(frame(thing, seed=1)).label for thing in THINGS] == list(THINGS)
    with pytest.raises(teachbox.InputError, match="from 1 to 1672"):
        teachbox.open("store", segments=1673)


def test_a_stored_vector_is_at_most_8_kb_and_embed_leaves_out_its_patches(patches):
    assert patches.store.codec.vector_size <= 8000
    assert patches.embed(frame()).shape == (1672,)
    assert patches.embed_many([frame()], patches=True).shape == (1, 7944)


def test_classes_beyond_the_candidates_keep_a_lower_score(patches):
    for number in range(6):
        patches.teach(str(number), frame(table=(40 * number + 30, 90, 160)))
    answer = patches.classify(frame("fish", seed=1))
    assert (answer.label, len(answer.scores)) == ("fish", 10)
    assert sum(answer.scores.values()) == pytest.approx(1)
    assert answer.confidence == max(answer.scores.values()) > 0.9


def test_migrating_gives_a_released_store_patches():
    shutil.copytree(Path(__file__).parents[1] / "store" / "format1" / "mobilenet", "old")
    command.teachbox("migrate", "--store", "old", "--model", "mobilenet", "--to", "new")
    with teachbox.open("old", "mobilenet") as old, teachbox.open("new") as new:
        assert (len(old.extractor.patch_grids), len(new.extractor.patch_grids)) == (0, 3)
        assert new.classes() == old.classes()
        plain = msgspec.structs.asdict(new.extractor.without_patches)
        assert plain == msgspec.structs.asdict(old.store.model)


def door(is_open, walker=None, seed=0):
    picture = Image.fromarray(frame(seed=seed))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((110, 50, 210, 200), "#222" if is_open else "#ddd", "#632", 6)
    if walker is not None:
        draw.rounded_rectangle((walker - 35, 70, walker + 35, 235), 20, "#224")
        draw.ellipse((walker - 17, 32, walker + 17, 72), "#c98")
    return np.asarray(picture)


@pytest.mark.parametrize("region", [None, (0.3, 0.15, 0.4, 0.75)])
def test_someone_who_walks_past_a_door_fires_no_event(region):
    walk = [door(False, x, seed=x + 50) for x in range(-40, 380, 14)]
    stays = [door(False, 160)] * 15
    frames = [door(False)] * 5 + walk + [door(True)] * 10 + stays
    with teachbox.open("store", region=region) as box:
        box.teach("closed", door(False))
        box.teach("open", door(True))
        assert None in [answer.label for answer in box.classify_many(walk)]
        changes = list(teachbox.watch(box, save_video("walk.mp4", frames, rate=15)))
    assert [change.label for change in changes] == ["closed", "open", None]
    assert changes[1].time == pytest.approx((5 + len(walk)) / 15, abs=0.3)
