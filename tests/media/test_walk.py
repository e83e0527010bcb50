import os
from pathlib import Path

import pytest

from teachbox.media.walk import walk


def walked(names, medium="picture"):
    for name in names:
        path = Path("in", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return [path.relative_to("in").as_posix() for path in walk(["in"], medium)]


def test_natural_order_through_sub_folders():
    names = ["2.jpg", "10.jpg", "a/9.jpg", "a/10.jpg", "B.JPG", "c².jpg"]
    assert walked(names) == names


def test_junk_is_passed_over_but_what_might_be_a_photo_is_not():
    junk = [".DS_Store", "._a.jpg", "Thumbs.db", "desktop.ini", ".git/a.jpg", "__MACOSX/a.jpg"]
    sidecars = ["a.xmp", "a.AAE", "a.jpg.json", "LICENSE", "notes.txt", "@eaDir/a.jpg", "a.wav"]
    doubtful = ["a.cr2", "b", "c.unheard-of"]
    assert walked(junk + sidecars + doubtful) == doubtful


def test_videos_count_as_sound_and_stills_do_not():
    assert walked(["a.jpg", "b.mp4", "c.WAV"], "sound") == ["b.mp4", "c.WAV"]


def test_named_files_are_always_yielded():
    Path(".hidden.txt").touch()
    assert list(walk([".hidden.txt", "missing"], "picture")) == [
        Path(".hidden.txt"),
        Path("missing"),
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_in_circles_end_and_broken_ones_surface():
    Path("in/sub").mkdir(parents=True)
    Path("in/sub/up").symlink_to("..")
    Path("in/broken.jpg").symlink_to("gone")
    Path("in/self.jpg").symlink_to("self.jpg")
    os.mkfifo("in/pipe.jpg")
    assert walked(["sub/a.jpg"]) == ["broken.jpg", "self.jpg", "sub/a.jpg"]
