from pathlib import Path

import numpy as np
import pytest

from teachbox.errors import InputError, SourceError
from teachbox.media.images import encode_jpeg, turn
from teachbox.sources.base import Demand, MissingFrame
from teachbox.sources.files import picture_frames
from teachbox.sources.opening import is_live, open_source
from teachbox.sources.settings import SourceSettings
from tests.sources.scenes import write_video
from tools.kit.colour_card import assert_quarters, quarters

GREYS = [np.full((48, 64, 3), grey, np.uint8) for grey in range(10, 250, 20)]


@pytest.mark.parametrize(
    "name", ["a.mp4", "b.MOV", "c.mkv", "d.avi", "e.ts", "f.h264", "12:30.mp4"]
)
def test_a_video_gives_every_frame_in_order(name):
    frames = list(picture_frames(write_video(name, GREYS)))
    assert [f.data.mean() for f in frames] == pytest.approx([g.mean() for g in GREYS], abs=3)
    assert [f.continues for f in frames] == [False] + [True] * 11
    assert frames[0].time == 0
    assert all(np.diff([f.time for f in frames]) > 0)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phone_video_comes_upright(degrees):
    path = write_video("phone.mp4", [turn(quarters(), degrees)] * 2, rotation=degrees)
    assert_quarters(next(picture_frames(path)).data)


@pytest.mark.parametrize("colorspace", [1, 5], ids=["BT.709", "BT.601"])
@pytest.mark.parametrize("color_range", [1, 2], ids=["limited", "full"])
def test_a_video_has_the_colours_of_a_photo(colorspace, color_range):
    path = write_video("a.mp4", [quarters()] * 2, colorspace=colorspace, color_range=color_range)
    assert_quarters(next(picture_frames(path)).data, within=4)


def test_bad_videos_are_named_and_playlists_not_followed():
    Path("cut.mp4").write_bytes(Path(write_video("real.mp4", GREYS)).read_bytes()[:600])
    Path("list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    Path("codec.mp4").write_bytes(Path("real.mp4").read_bytes().replace(b"avc1", b"????"))
    for name in "cut.mp4", "list.mp4", "codec.mp4", "missing.mp4":
        with pytest.raises(InputError, match=f"^{name} can't be read"):
            list(picture_frames(name))


def test_bytes_are_told_apart_by_content():
    video = Path(write_video("a.mp4", GREYS)).read_bytes()
    assert len(list(picture_frames(video))) == len(GREYS)
    [still] = picture_frames(encode_jpeg(quarters()))
    assert_quarters(still.data)
    for data in b"", b"nonsense", b"ffconcat version 1.0\nfile a.mp4\n":
        with pytest.raises(InputError, match="not a picture or a video"):
            list(picture_frames(data))
    with pytest.raises(InputError, match="a video that is damaged, cut short"):
        list(picture_frames(video[:600]))


def test_a_video_past_the_limit_is_refused():
    Path("huge.y4m").write_bytes(b"YUV4MPEG2 W10000 H10000 F1:1\nFRAME\n")
    with pytest.raises(InputError, match="limit of 8K"):
        list(picture_frames("huge.y4m"))


def test_a_folder_yields_all_that_it_can_and_names_the_rest():
    Path("in").mkdir()
    Path("in/1.jpg").write_bytes(encode_jpeg(quarters()))
    Path("in/2.jpg").write_text("not a picture")
    write_video("in/10.mp4", [quarters()] * 3)
    source = open_source("in", "picture", SourceSettings(rotation=90))
    still, missing, *video = source
    assert not source.live
    assert not is_live("in")
    assert isinstance(missing, MissingFrame)
    assert "2.jpg" in missing.reason
    assert [Path(frame.path).name for frame in (still, *video)] == ["1.jpg"] + ["10.mp4"] * 3
    assert_quarters(still.data, turned=90)


def test_closing_ends_a_video():
    source = open_source(write_video("a.mp4", GREYS), "picture")
    assert len([source.close() for _ in source]) == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [(".", "no pictures or videos"), ("typo.mp4", "no file or folder typo.mp4")],
)
def test_a_source_with_nothing_in_it_is_refused(spec, message):
    with pytest.raises(SourceError, match=message):
        open_source(spec, "picture")


@pytest.mark.parametrize(
    ("size", "rotation", "shape"),
    [((224, 224), 0, (450, 600)), ((2000, 224), 0, (1800, 2400)), ((224, 500), 90, (1200, 900))],
)
def test_a_large_photo_is_decoded_at_the_size_that_is_asked_for(size, rotation, shape):
    Path("large.jpg").write_bytes(encode_jpeg(quarters().repeat(15, axis=0).repeat(15, axis=1)))
    settings, demand = SourceSettings(rotation=rotation), Demand([], size, False)
    [frame] = open_source("large.jpg", "picture", settings, lambda: demand)
    assert frame.data.shape[:2] == shape
