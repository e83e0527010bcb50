import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import teachbox
from tests.drawn import save_video, save_views, view, views


@pytest.fixture
def box():
    with teachbox.open("kitchen") as box:
        box.teach("mug", views("mug"))
        box.teach("apple", views("apple"))
        yield box


def test_a_class_counts_from_the_next_answer_and_after_a_restart(box):
    assert box.classify(view("key", 9)).label is None
    box.teach("key", views("key"))
    assert box.classify(view("key", 9)).label == "key"
    box.close()
    with teachbox.open("kitchen") as reopened:
        assert reopened.classes() == {"mug": 4, "apple": 4, "key": 4}
        answers = reopened.classify_many([view("mug", 9), view("key", 9), view("apple", 9)])
        assert [answer.label for answer in answers] == ["mug", "key", "apple"]


def test_a_file_an_image_and_an_array_embed_alike(box):
    image = Image.fromarray(view("mug"))
    image.save("mug.png")
    vectors = box.embed_many(["mug.png", image, view("mug"), image.convert("RGBA")])
    assert (vectors == vectors[0]).all()


def test_edits_and_their_undoing(box):
    take = box.teach("mug", view("mug", 5))
    nearest = box.classify(view("apple")).nearest[0]
    assert box.forget_take(take) == 1
    assert box.forget_example(nearest.id) == 1
    assert box.rename("mug", "cup") == 4
    assert box.classes() == {"cup": 4, "apple": 3}
    assert box.classify(view("mug", 9)).label == "cup"
    for _ in range(3):
        box.undo()
    assert box.classes() == {"mug": 5, "apple": 4}


def test_what_is_purged_stays_gone(box):
    box.forget("mug")
    assert box.forgotten() == {"mug": 4}
    assert box.purge() == 4
    assert box.undo(dry_run=True) == ('teach "apple"', 4)
    assert list(box.classify(view("mug")).scores) == ["apple"]
    assert box.verify() == []


def test_one_bad_item_teaches_nothing(box, tmp_path):
    (tmp_path / "broken.jpg").write_text("not a picture")
    with pytest.raises(teachbox.InputError, match=r"broken\.jpg"):
        box.teach("key", [view("key"), "broken.jpg"])
    assert "key" not in box.classes()


def test_a_folder_taught_twice_adds_nothing(box, tmp_path):
    save_views(tmp_path / "keys", "key")
    assert box.teach("key", "keys").size == 4
    assert box.teach("key", "keys") is None


def test_a_video_keeps_only_frames_that_differ(box, tmp_path):
    video = save_video(tmp_path / "key.mp4", [view("key")] * 15 + [view("key", 1)] * 15)
    assert box.teach("key", video).size == 2


def test_a_video_gets_one_verdict_or_a_timeline(box, tmp_path):
    video = save_video(tmp_path / "both.mp4", [view("apple", 9)] * 5 + [view("mug", 9)] * 15)
    verdict = box.classify(video)
    assert verdict.label == "mug"
    assert verdict.confidence <= 0.75
    first, second = box.timeline(video)
    assert (first.label, first.start, second.label) == ("apple", 0, "mug")
    assert 0.5 <= first.end == second.start <= 0.8
    assert [change.label for change in teachbox.watch(box, video)] == ["apple", "mug"]


def test_a_store_remembers_its_region():
    def beside_a_clock(label, number):
        return np.hstack([view("clock"), view(label, number)])

    with teachbox.open("pantry", region=(0.5, 0, 0.5, 1)) as box:
        box.teach("mug", [beside_a_clock("mug", number) for number in range(4)])
        inside = box.embed(beside_a_clock("mug", 0))
    with teachbox.open("pantry") as box:
        assert box.region == teachbox.Region(0.5, 0, 0.5, 1)
        assert (box.embed(np.hstack([view("key"), view("mug")])) == inside).all()


def test_threads_share_a_box():
    centres = np.eye(8, 32, dtype=np.float32) * 10

    with teachbox.open("vectors", "vectors:32") as box:

        def teach_and_ask(number):
            rng = np.random.default_rng(number)
            for _ in range(5):
                box.teach(str(number), centres[number] + rng.normal(0, 0.1, (3, 32)))
                assert box.classify(centres[number]).best == str(number)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(teach_and_ask, range(8)))
        assert box.classes() == {str(number): 15 for number in range(8)}


def test_vectors_may_be_plain_lists():
    with teachbox.open("vectors", "vectors:2") as box:
        box.teach("east", [[1, 0], [0.9, 0.1]])
        box.teach("north", [0, 1])
        assert box.classes() == {"east": 2, "north": 1}
        assert box.classify([0.1, 0.9]).best == "north"


@pytest.mark.parametrize("vector", [[np.nan, 1], [np.inf, 1], [1, 2, 3], None, "file.npy"])
def test_bad_vectors_are_refused(vector):
    with teachbox.open("vectors", "vectors:2") as box:
        box.teach("good", [1, 0])
        with pytest.raises(teachbox.InputError):
            box.teach("bad", [[0, 1], vector])
        with pytest.raises(teachbox.InputError):
            box.classify(vector)
        assert box.classes() == {"good": 1}


def test_an_empty_store_and_a_wrong_model_are_named():
    with teachbox.open("store") as box, pytest.raises(teachbox.EmptyStoreError, match="empty"):
        box.classify(view("mug"))
    with pytest.raises(teachbox.ModelError, match=r"mobilenet.*vectors:2"):
        teachbox.open("store", "vectors:2")


def test_the_library_prints_nothing():
    program = (
        "import numpy, teachbox\n"
        "with teachbox.open('quiet') as box:\n"
        "    box.teach('grey', numpy.full((48, 64, 3), 99, 'uint8'))\n"
        "    assert box.classify(numpy.full((48, 64, 3), 99, 'uint8')).label == 'grey'"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_generator_may_refill_one_buffer(box):
    labels = ["mug", "apple"] * 4

    def arrays():
        buffer = view("mug").copy()
        for label in labels:
            buffer[:] = view(label)
            yield buffer

    def images():
        for array in arrays():
            with Image.fromarray(array) as image:
                yield image
            image.close()

    for items in arrays(), images():
        assert [answer.label for answer in box.classify_many(items)] == labels


def test_an_array_of_paths_and_a_matrix_are_collections(box, tmp_path):
    paths = save_views(tmp_path / "keys", "key", 2)
    assert box.teach("key", np.array(list(map(str, paths)))).size == 2
    with paths[0].open("rb") as file, pytest.raises(teachbox.InputError, match="BufferedReader"):
        box.teach("key", file)
    with teachbox.open("vectors", "vectors:2") as vectors:
        assert vectors.teach("a", np.eye(2).view(np.matrix)).size == 2


@pytest.mark.parametrize("bad", [None, (0, 0, 1), "left", (0.9999999, 0, 1e-7, 1)])
def test_a_region_that_would_not_read_back_is_never_stored(box, bad):
    box.region = 1 / 6, 0, 5 / 6, 1
    with pytest.raises(teachbox.InputError, match="region"):
        box.region = bad
    assert box.region == teachbox.Region(1 / 6, 0, 5 / 6, 1)


def test_undoing_a_take_puts_back_the_region(box):
    with teachbox.open("kitchen", region=(0, 0, 0.3, 0.3)) as corner:
        corner.teach("key", view("key"))
    assert box.region == teachbox.Region(0, 0, 0.3, 0.3)
    box.undo()
    assert box.region == teachbox.Region()
    assert box.classify(view("mug", 9)).label == "mug"


def test_closing_ends_the_reading_of_a_video(box, tmp_path):
    samples = box.samples(save_video(tmp_path / "mug.mp4", views("mug")))
    next(samples)
    box.close()
    with pytest.raises(teachbox.StoreError, match="closed"):
        next(samples)


def test_one_background_class_needs_no_list(box, tmp_path):
    save_views(tmp_path / "mugs", "mug", 1)
    assert [change.label for change in teachbox.watch(box, "mugs")] == ["mug"]
    assert list(teachbox.watch(box, "mugs", background="mug")) == []
