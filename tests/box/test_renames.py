"""Work that is under way follows its class through a rename."""

from contextlib import closing
from pathlib import Path

import pytest

import teachbox
from teachbox.bulk.import_files import import_files
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Frame
from tests.drawn import save_views, view


@pytest.fixture
def box():
    with teachbox.open("store") as box:
        box.teach("mug", view("mug"))
        box.store.add_class("empty")
        yield box


@pytest.mark.parametrize(
    ("old", "new", "classes"),
    [
        ("mug", "cup", {"cup": 2}),
        ("empty", "key", {"mug": 1, "key": 1}),
        ("empty", "mug", {"mug": 2}),
    ],
)
def test_files_follow_a_rename_or_merge(box, old, new, classes):
    files = {old: save_views(Path("keys"), "key", 1)}
    import_files(box, files, kind="background", on_file=lambda *_: box.rename(old, new))
    assert box.classes() == classes
    assert box.kinds()[new] == "background"


def test_a_class_that_an_upload_began_is_followed_too(box):
    first, second = save_views(Path("keys"), "key", 2)
    renames = box.store.renames()
    import_files(box, {"key": [first]}, renames=renames)
    box.rename("key", "keys")
    box.rename("keys", "bunch")
    import_files(box, {"key": [second]}, renames=renames)
    assert box.classes() == {"mug": 1, "bunch": 2}


def test_neither_a_move_nor_an_earlier_rename_is_followed(box):
    box.rename("mug", "cup")
    renames = box.store.renames()
    box.store.move("take", box.store.takes("cup")[0].id, "apple")
    assert (renames.current("mug"), renames.current("cup")) == ("mug", "cup")


def test_a_take_follows_a_rename(box):
    with closing(Watcher("desk", box)) as watcher:
        watcher.hold("mug")
        watcher.process(Frame(view("mug", 1), 0.0), live=False)
        box.rename("mug", "cup")
    assert box.classes() == {"cup": 2}
