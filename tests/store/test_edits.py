import random

import numpy as np
import pytest

from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.store import Burst, NewExample, Store, journal
from tools.kit.stores import contents, teach


@pytest.mark.parametrize(
    "label", ["007", "1", "1e3", "a/b", "two words", "кружка", "杯子", "كوب", "🍵", "'; --", "%"]
)
def test_labels_come_back_as_typed(store, label):
    teach(store, label)
    store.rename(label, "other")
    store.undo()
    with Store(store.folder) as reopened:
        assert reopened.classes() == {label: 2}
        assert reopened.takes(label)[0].label == label


def test_edits_count_what_they_touch(store):
    first, second = teach(store, "mug", 3, media=b"crop"), teach(store, "mug", 2)
    teach(store, "pen", 1)
    example = store.examples(first.id)[0]
    assert store.media(example.id) == b"crop"
    assert [take.id for take in store.takes("mug")] == [second.id, first.id]
    assert store.move("take", second.id, "pen") == 2
    assert store.forget("id", example.id) == 1
    assert store.media(example.id) is None
    assert store.classes() == {"mug": 2, "pen": 3}
    assert store.rename("pen", "mug") == 3
    assert store.forget("label", "mug") == 5
    assert store.classes() == {}


def test_a_take_that_was_split_is_edited_one_class_at_a_time(store):
    take = teach(store, "mug", 3).id
    store.move("id", store.examples(take)[0].id, "pen")
    assert len(store.examples(take, label="mug")) == 2
    assert store.move("take", take, "cup", within="mug") == 2
    assert store.forget("take", take, within="cup") == 2
    assert store.classes() == {"pen": 1}


@pytest.mark.parametrize("seed", range(5))
def test_undo_walks_back_through_every_edit(store, seed):
    choose, history = random.Random(seed).choice, []
    for _ in range(30):
        before = contents(store)
        example = choose(sorted(before)) if before else None
        match choose(["teach", "rename", "move", "forget"]) if before else "teach":
            case "teach":
                teach(store, choose("abc"))
            case "rename":
                store.rename(before[example][0], choose("abc"))
            case "move":
                store.move("id", example, choose("abc"))
            case "forget":
                store.forget("take", before[example][1])
        if contents(store) != before:
            history.append(before)
    for before in reversed(history):
        store.undo()
        assert contents(store) == before
    with pytest.raises(InputError, match="nothing to undo"):
        store.undo()


def test_the_undo_log_is_bounded(store, monkeypatch):
    monkeypatch.setattr(journal, "UNDO_DEPTH", 2)
    for label in "abc":
        teach(store, label)
    assert [store.undo().summary for _ in range(2)] == ['teach "c"', 'teach "b"']
    with pytest.raises(InputError):
        store.undo()


def test_one_undo_removes_a_whole_import(store):
    teach(store, "kept")
    with store.one_edit("teach several classes"):
        teach(store, "a")
        teach(store, "b")
    assert store.undo() == ("teach several classes", 4)
    assert store.classes() == {"kept": 2}


def test_a_file_is_taught_once_per_class_and_region(store):
    teach(store, "a", source="hash")
    change = store.latest_change()
    assert teach(store, "a", source="hash") is None
    assert store.latest_change() == change
    assert teach(store, "b", source="hash")
    assert teach(store, "a", source="hash", region=Region(0, 0, 0.5, 0.5))


@pytest.mark.parametrize(
    "bad",
    [
        NewExample(np.full((1, 16), np.nan, np.float32)),
        NewExample(np.full((1, 16), 1e30, np.float32)),
        NewExample(np.ones((1, 15), np.float32)),
        NewExample(np.ones((0, 16), np.float32)),
        NewExample(np.ones((257, 16), np.float32)),
        NewExample(np.ones((1, 16), np.float32), bytes(3 << 20)),
    ],
)
def test_one_bad_example_teaches_nothing(store, bad):
    with pytest.raises(InputError):
        store.add("a", [Burst([NewExample(np.ones((1, 16), np.float32)), bad])])
    assert store.classes() == {}
    assert store.latest_change().sequence == 0


def test_names_that_nothing_has(store):
    for edit in lambda: store.forget("label", "x"), lambda: store.rename("x", "y"):
        with pytest.raises(InputError, match='no class "x"'):
            edit()
    assert store.takes("\udc80") == store.takes("x", offset=10**30) == []


def test_a_byte_a_value_is_exact_to_half_a_step_of_each_tap(store):
    vectors = np.random.default_rng(1).random((5, 16), np.float32)
    vectors[:, 12:] *= 1000
    vectors[0] = 7
    error = abs(store.codec.decode(store.codec.encode(vectors)) - vectors)
    assert error[0].max() == 0
    assert error[:, :12].max() <= 1 / 510
    assert error[:, 12:].max() <= 1000 / 510


def test_teaching_takes_as_many_steps_in_a_large_store(store):
    def steps():
        ticks = []
        with store.database.connection() as db:  # the one that the store will borrow again
            db.set_progress_handler(lambda: ticks.append(1), 1)
        store.count_bursts("a", up_to=8)
        store.region()
        with store.one_edit("teach twice"):
            teach(store, "a", 8)
            teach(store, "a", 8, source=str(random.random()))
        db.set_progress_handler(None, 1)
        return len(ticks)

    for _ in range(10):
        teach(store, "a", 5)
    small = steps()
    for number in range(600):
        teach(store, "ab"[number % 2], 5, source=str(number))
    assert 100 < steps() < 1.2 * small
