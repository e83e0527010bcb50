import sys
from contextlib import closing

import av
import psutil
import pytest

from teachbox.errors import SourceError
from teachbox.sources import picamera, webcam
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.opening import open_source
from teachbox.sources.settings import SourceSettings
from tests.sources.fake_picamera2 import BORDER, METADATA, MODULE_2, MODULE_3, Board
from tests.sources.scenes import write_video
from tools.kit.colour_card import assert_quarters, quarters
from tools.kit.waiting import eventually, next_arrival

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="stands in for V4L2")


@pytest.fixture(autouse=True)
def no_real_cameras(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    monkeypatch.setattr(webcam, "BY_ID", tmp_path)


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in(modes):
        monkeypatch.setitem(sys.modules, "picamera2", board := Board(modes))
        return board

    return plug_in


def first_picture(spec=None, **settings):
    with closing(open_source(spec, "picture", SourceSettings(**settings))) as source:
        return next_arrival(iter(source), Frame).data


@pytest.mark.parametrize(
    ("modes", "resolution", "mode", "shape"),
    [
        (MODULE_2, None, (1640, 1232), (480, 640, 3)),
        (MODULE_3, None, (2304, 1296), (360, 640, 3)),
        (MODULE_3, (330, 330), (2304, 1296), (330, 330, 3)),
        (MODULE_2, (1920, 1080), (3280, 2464), (1080, 1920, 3)),
    ],
)
def test_the_pi_camera_sees_everything_in_true_colour(plug_in, modes, resolution, mode, shape):
    board = plug_in(modes)
    picture = first_picture(resolution=resolution)
    assert (board.opened[0].mode["size"], picture.shape) == (mode, shape)
    assert_quarters(picture)
    assert (picture[[0, -1]] == BORDER).all()
    assert (picture[:, [0, -1]] == BORDER).all()
    eventually(lambda: not board.opened[0].is_open)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_rotation(plug_in, rotation):
    plug_in(MODULE_2)
    assert_quarters(first_picture("picamera", rotation=rotation), turned=rotation)


@pytest.mark.parametrize(
    ("focus", "mode", "lens", "scans"),
    [("auto", 2, None, 0), ("once", 1, None, 1), (0.25, 0, 4, 0)],
)
def test_focus(plug_in, focus, mode, lens, scans):
    board = plug_in(MODULE_3)
    first_picture(focus=focus)
    (camera,) = board.opened
    assert (camera.controls["AfMode"], camera.controls.get("LensPosition")) == (mode, lens)
    assert camera.scans == scans
    assert "ExposureTime" not in camera.controls


def test_a_loose_cable_is_reported_and_the_locked_exposure_outlasts_it(plug_in, monkeypatch):
    board = plug_in(MODULE_2)
    settings = SourceSettings(lock_exposure=True, timeout=0.5)
    with closing(open_source("picamera", "picture", settings)) as source:
        arrivals = iter(source)
        next_arrival(arrivals, Frame)
        board.connected = False
        eventually(lambda: "cable" in next_arrival(arrivals, MissingFrame).reason)
        monkeypatch.setitem(METADATA, "ExposureTime", 1)
        board.connected = True
        assert not next_arrival(arrivals, Frame).continues
    assert len(board.opened) > 1
    for camera in board.opened:
        assert (camera.controls["ExposureTime"], camera.controls["AwbEnable"]) == (9000, False)


def test_a_pi_camera_in_use_is_waited_for(plug_in):
    other_program = plug_in(MODULE_2).Picamera2()
    with closing(open_source(None, "picture")) as source:
        arrivals = iter(source)
        eventually(lambda: "another program" in next(arrivals).reason)
        other_program.close()
        assert_quarters(next_arrival(arrivals, Frame).data)


@linux_only
def test_trying_a_pi_camera_that_is_in_use_leaves_no_descriptor_open(plug_in):
    with closing(plug_in(MODULE_2).Picamera2()):
        camera = picamera.PiCamera(0, SourceSettings())
        before = psutil.Process().num_fds()
        for _ in range(50):
            with pytest.raises(SourceError, match="another program"):
                next(camera.captures())
        assert psutil.Process().num_fds() <= before


def test_a_pi_camera_gets_buffers_only_for_the_picture(plug_in):
    board = plug_in(MODULE_3)
    first_picture()
    assert board.opened[0].allocator.most == 4 * 640 * 360 * 3


def test_a_usb_camera_is_no_pi_camera(plug_in):
    plug_in(MODULE_2)
    with pytest.raises(SourceError, match="no Pi camera 1"):
        open_source("picamera:1", "picture")


def test_picamera2_broken_by_numpy_is_explained(monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2")
    with pytest.raises(SourceError, match="numpy that apt installed"):
        open_source(None, "picture")


@linux_only
@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (None, "No camera was found; plug one in"),
        ("picamera", "no Pi camera 0"),
        ("webcam", "no webcam 0"),
        ("2", "no webcam 2"),
        ("/dev/video99", "no camera at /dev/video99"),
    ],
)
def test_a_missing_camera_is_one_sentence(spec, message):
    with pytest.raises(SourceError, match=message):
        open_source(spec, "picture")


@linux_only
def test_what_is_not_a_camera_is_refused_by_the_real_driver():
    with closing(open_source("/dev/null", "picture")) as source:
        eventually(lambda: "Can't read the camera /dev/null" in next(iter(source)).reason)


@linux_only
@pytest.mark.parametrize("codec", ["rawvideo", "mjpeg"])
def test_a_webcam_is_found_by_its_lasting_name(monkeypatch, tmp_path, codec):
    device = tmp_path / "usb-Maker_Cam-video-index0"
    write_video(tmp_path / "packets.avi", [quarters()], codec=codec).rename(device)
    (tmp_path / "usb-Maker_Cam-video-index1").touch()  # carries only metadata
    real_open = av.open
    monkeypatch.setattr(av, "open", lambda name, **_: real_open(name))
    assert webcam.find_webcams() == [str(device)]
    assert_quarters(first_picture())
