import sqlite3
from contextlib import closing

import numpy as np
import pytest

import teachbox
from teachbox.errors import InputError
from teachbox.pipeline.augmentation import stagger
from teachbox.pipeline.inspection.good_parts import limit
from tests.drawn import save_video
from tests.inspection.parts import CRACK, good, part, teach_belt


@pytest.fixture
def box():
    teach_belt()
    with teachbox.open("store") as box:
        yield box


@pytest.mark.parametrize("kind", ["washer", "plate"])
def test_each_kind_is_judged_by_its_own_good_parts(box, kind):
    for number in range(50, 56):
        fine, cracked = (box.classify(part(number, kind, cracked=c)) for c in (False, True))
        assert (fine.label, fine.faulty) == (kind, False)
        assert (cracked.label, cracked.best, cracked.faulty) == (None, kind, True)
        assert 0 < fine.flaw < 1 <= cracked.flaw
        left, top, width, height = cracked.area
        assert left <= CRACK[0] <= left + width
        assert top <= CRACK[1] <= top + height
        assert width * height < 0.25


def test_a_noisy_camera_is_no_flaw_though_stored_crops_lack_its_grain():
    with teachbox.open("store") as box:
        box.teach("washer", [part(number, noise=7) for number in range(12)], inspect=True)
        answers = box.classify_many(part(number, noise=7) for number in range(50, 60))
        assert [answer.label for answer in answers] == ["washer"] * 10
        assert box.classify(part(50, cracked=True, noise=7)).faulty


def test_other_classes_have_no_flaw(box):
    answer = box.classify(part(50, None))
    assert (answer.label, answer.flaw, answer.flaw_map) == ("empty", None, None)


def test_teaching_a_rejected_part_mends_it_at_once_and_undo_takes_that_back(box):
    odd = part(50, cracked=True)
    assert box.classify(odd).faulty
    box.teach("washer", odd)
    assert box.classify(odd).label == "washer"
    box.undo()
    assert box.classify(odd).faulty


def test_it_is_mended_in_a_class_with_more_parts_than_are_compared(box):
    box.teach("washer", [part(number) for number in range(100, 240)])
    box.teach("washer", odd := part(50, cracked=True))
    assert box.classify(odd).label == "washer"


def test_too_few_parts_give_no_label_and_say_how_many_more():
    with teachbox.open("store") as box:
        box.teach("washer", good(count=5), inspect=True)
        answer = box.classify(part(50))
        assert (answer.label, answer.best, answer.flaw) == (None, "washer", None)
        assert answer.parts_needed == 3
        box.teach("washer", good(count=8)[5:])
        assert box.classify(part(3)).label == "washer"
        assert box.classify(part(50, cracked=True)).faulty


def test_a_video_is_one_part(tmp_path):
    with teachbox.open("store") as box:
        box.teach("washer", save_video(tmp_path / "press.mp4", good()), inspect=True)
        assert box.classify(part(50)).parts_needed == 7


def test_parts_that_arrived_without_their_crops_dont_count():
    teach_belt()
    with closing(sqlite3.connect("store/catalogue.sqlite")) as db, db:
        db.execute("DELETE FROM media")
    with teachbox.open("store") as box:
        assert box.classify(part(50, cracked=True)).parts_needed == 8


def test_teaching_and_marking_are_undone_together():
    with teachbox.open("store") as box:
        box.teach("washer", good())
        box.teach("washer", part(20), inspect=True)
        box.undo()
        assert (box.classes(), box.kinds()) == ({"washer": 12}, {"washer": "ordinary"})
        assert box.classify(part(50)).flaw is None


def test_a_named_class_is_inspected_through_a_rename():
    teach_belt(inspect=False)
    with teachbox.open("store", inspect=["washer"]) as box:
        box.rename("washer", "M8")
        assert box.classify(part(50, cracked=True)).faulty
        assert box.classify(part(50, "plate")).flaw is None


def test_a_higher_sensitivity_passes_more():
    teach_belt()
    flaws = []
    for sensitivity in 0, 0.5, 1:
        with teachbox.open("store", sensitivity=sensitivity) as box:
            flaws.append(box.classify(part(50, cracked=True)).flaw)
    assert flaws[0] > 1.1 * flaws[1] > 1.2 * flaws[2]


def test_parts_taught_for_any_angle_pass_at_any_angle():
    with teachbox.open("store", region=(0.125, 0, 0.75, 1)) as box:
        box.teach("plate", good("plate"), rotate=True, inspect=True)
        fine, cracked = (
            box.classify_many(part(n, "plate", cracked=c, turned=n) for n in range(20, 360, 17))
            for c in (False, True)
        )
    # A few of these sharp drawings lie at the limit, on whichever side the processor rounds them.
    assert sum(answer.label == "plate" for answer in fine) >= 15
    assert max(answer.flaw for answer in fine) < 1.4 < min(answer.flaw for answer in cracked)


def test_the_angles_of_turned_parts_leave_no_wide_gap():
    for parts in range(8, 33):
        offsets = np.sort([stagger(part + 1) for part in range(parts)])
        assert np.diff(offsets, append=offsets[0] + 1).max() < 2 / parts


def test_a_region_that_is_not_square_is_turned_without_shear():
    with teachbox.open("store", region=(0, 0.1, 1, 0.8)) as box:
        box.teach("plate", good("plate"), rotate=True, inspect=True)
        fine = box.classify_many(part(n, "plate", turned=n) for n in range(20, 360, 17))
    assert max(answer.flaw for answer in fine) < 1.4  # sheared, the worst is 1.58


def test_the_worst_spot_is_in_fractions_of_the_whole_frame():
    with teachbox.open("store", region=(0.2, 0.1, 0.6, 0.8)) as box:
        box.teach("washer", good(), inspect=True)
        answer, drawn = box.plot(cracked := part(50, cracked=True))
    left, _, width, _ = answer.area
    assert 0.45 < left < CRACK[0] < left + width < 0.75
    assert (drawn[:, :60] == cracked[:, :60]).all()
    assert drawn[120, 192, 0] > drawn[120, 192, 1] + 60


def test_a_video_that_shows_its_flaw_part_of_the_time_is_faulty(box, tmp_path):
    video = save_video(tmp_path / "turning.mp4", [part(50)] * 10 + [part(50, cracked=True)] * 6)
    assert box.classify(video).faulty
    *earlier, last = box.timeline(video)
    assert "washer" in [span.label for span in earlier]
    assert (last.label, last.best, last.flaw >= 1) == (None, "washer", True)


def test_the_empty_belt_does_not_outvote_a_faulty_part(box, tmp_path):
    frames = [part(50, None)] * 15 + [part(50, cracked=True)] * 10
    answer = box.classify(save_video(tmp_path / "arriving.mp4", frames))
    assert (answer.best, answer.faulty) == ("washer", True)


def test_a_single_faulty_picture_is_faulty_when_smoothed_too(box):
    [span] = box.timeline(part(50, cracked=True))
    assert (span.label, span.best, span.flaw > 1) == (None, "washer", True)


def test_a_model_that_cant_inspect_says_so_and_teaches_nothing():
    with teachbox.open("store", "vectors:3") as box:
        with pytest.raises(InputError, match="can't inspect"):
            box.teach("a", np.ones(3), inspect=True)
        assert box.classes() == {}


def test_the_limit_is_students_prediction_bound():
    scores = [0.6, 1.4] * 8  # t at 1 − 1/32 with 15 degrees of freedom is 2.013
    assert limit(scores, 16, 0.5) == pytest.approx(1 + 2.013 * 0.4131 * 1.0308, abs=0.01)


@pytest.mark.parametrize("model", ["mobilenet", "dinov2"])
def test_cracked_biscuits(shared, model):
    folder = shared / "data" / "real" / "defects" / "biscuits"
    fine, cracked = (sorted((folder / state).iterdir()) for state in ("good", "faulty"))
    with teachbox.open("store", model) as box:
        box.teach("biscuit", fine[::3], inspect=True)
        assert sum(answer.faulty for answer in box.classify_many(cracked[::4])) >= 7
        assert sum(answer.label == "biscuit" for answer in box.classify_many(fine[1:30:3])) >= 9
