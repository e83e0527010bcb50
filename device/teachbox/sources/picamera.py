"""The Raspberry Pi's own cameras, through picamera2."""

import os
from collections.abc import Generator
from contextlib import closing
from functools import partial
from types import ModuleType
from typing import Any

from teachbox.errors import SourceError
from teachbox.media.images import Size, turn
from teachbox.sources.reconnecting import OPENING, Capture
from teachbox.sources.settings import SourceSettings

NAME = "the Pi camera"

_WIDTH = 640
_FULL_VIEW = 0.95  # of the widest mode's area; binned modes lose a few rows and columns
_SLOWEST_FPS = 10  # any slower, and exposure and focus take many seconds to adjust
_SETTLING_SECONDS = 1.5
_LOCKED = ("ExposureTime", "AnalogueGain", "ColourGains")
_AF_MANUAL, _AF_CONTINUOUS = 0, 2  # libcamera's AfModeEnum


def count_cameras() -> int:
    """Those on ribbon cables, which picamera2 numbers before any USB camera."""
    try:
        cameras = _picamera2().Picamera2.global_camera_info()
    except ModuleNotFoundError:
        return 0
    except RuntimeError as error:
        raise SourceError(f"libcamera can't list the Pi's cameras ({error}).") from None
    return sum("/usb" not in camera["Id"] for camera in cameras)


class PiCamera:
    def __init__(self, number: int, settings: SourceSettings) -> None:
        if number >= count_cameras():
            raise SourceError(
                f"There is no Pi camera {number}: check that `rpicam-hello --list-cameras` shows "
                "it, and that python3-picamera2 is installed where teachbox can import it."
            )
        self._number = number
        self._settings = settings
        self._exposure: dict[str, Any] = {}  # once locked, it outlasts a reconnection

    def captures(self) -> Generator[Capture, None, None]:
        try:
            with closing(_open(self._number)) as camera:
                try:
                    self._start(camera)
                    while True:
                        # With no time limit, this would wait for ever on a loose cable.
                        picture = camera.capture_array("main", wait=self._settings.timeout)
                        yield partial(turn, picture, self._settings.rotation)
                finally:
                    camera.cancel_all_and_flush()  # or closing would wait behind that capture
        except TimeoutError:
            raise SourceError("The Pi camera has stopped sending; check its cable.") from None
        except RuntimeError as error:
            raise SourceError(
                f"The Pi camera can't be used; does another program hold it? ({error})"
            ) from None

    def _start(self, camera: Any) -> None:
        settings = self._settings
        mode = _full_view_mode(_sensor_modes(camera), settings.resolution or (_WIDTH, 0))
        width, height = mode["size"]
        size = settings.resolution or (_WIDTH, round(_WIDTH * height / width / 2) * 2)
        fps = min(max(settings.frame_rate, _SLOWEST_FPS), mode["fps"])
        camera.configure(
            camera.create_preview_configuration(
                # picamera2's BGR888 is R, G, B in memory.
                main={"format": "BGR888", "size": size, "preserve_ar": False},
                raw=None,  # or it would have buffers of the sensor's size, which are never read
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                controls={"FrameRate": fps, "ScalerCrop": mode["crop_limits"], **self._exposure},
            )
        )
        camera.start()
        if "AfMode" in camera.camera_controls:
            self._focus(camera)
        # The first frames are dark and off colour, and would be misjudged or taught.
        for _ in range(round(_SETTLING_SECONDS * fps)):
            metadata = camera.capture_metadata(wait=settings.timeout)
        if settings.lock_exposure and not self._exposure:
            self._exposure = {name: metadata[name] for name in _LOCKED if name in metadata}
            if "ColourGains" in metadata:  # a monochrome sensor has none
                self._exposure["AwbEnable"] = False
            camera.set_controls(self._exposure)

    def _focus(self, camera: Any) -> None:
        match self._settings.focus:
            case "auto":
                camera.set_controls({"AfMode": _AF_CONTINUOUS})
            case "once":
                camera.autofocus_cycle(wait=OPENING * self._settings.timeout)
            case metres:
                camera.set_controls({"AfMode": _AF_MANUAL, "LensPosition": 1 / metres})


def _open(number: int) -> Any:
    """picamera2 makes a pipe before it claims the camera, and leaves that open if it can't."""
    kind = _picamera2().Picamera2
    camera = kind.__new__(kind)
    try:
        camera.__init__(number)
    except Exception:
        if getattr(camera, "is_open", False):
            camera.close()
        elif hasattr(camera, "notifyme_w"):
            camera.notifymeread.close()
            os.close(camera.notifyme_w)
        raise
    return camera


def _sensor_modes(camera: Any) -> list[dict[str, Any]]:
    """Asking configures each mode in turn, whose buffers would be too much for a small board."""
    allocator = camera.allocator
    camera.allocator = _picamera2().allocators.Allocator()  # the base class allocates nothing
    try:
        return list(camera.sensor_modes)
    finally:
        camera.allocator = allocator


def _full_view_mode(modes: list[dict[str, Any]], size: Size) -> dict[str, Any]:
    """The cheapest mode that sees everything. Left alone, picamera2 picks a cropped one."""

    def view(mode: dict[str, Any]) -> int:
        _, _, width, height = mode["crop_limits"]
        return int(width * height)

    widest = max(map(view, modes))
    full = [mode for mode in modes if view(mode) >= _FULL_VIEW * widest]
    full.sort(key=lambda mode: (mode["size"], mode["bit_depth"]))
    enough = (mode for mode in full if mode["size"][0] >= size[0] and mode["size"][1] >= size[1])
    return next(enough, full[-1])


def _picamera2() -> ModuleType:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")  # it would log at every retry
    try:
        import picamera2
    except ModuleNotFoundError:
        raise
    except (ImportError, ValueError) as error:  # ValueError is how a wrong numpy shows
        raise SourceError(
            f"picamera2 can't be loaded ({error}); it needs the numpy that apt installed, "
            "which deploy.sh arranges."
        ) from None
    module: ModuleType = picamera2
    return module
