"""USB and built-in cameras, through FFmpeg: V4L2, AVFoundation or DirectShow."""

import errno
import os
import sys
from collections.abc import Generator
from pathlib import Path

import av

from teachbox.errors import InputError, SourceError
from teachbox.sources.reconnecting import Capture
from teachbox.sources.settings import SourceSettings
from teachbox.sources.stream import video_track

# A Pi's codecs are /dev/video* too, and a camera's number can change when it is plugged in again.
BY_ID = Path("/dev/v4l/by-id")

_DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_RESOLUTION = 640, 480


def find_webcams() -> list[str]:
    """Each camera, under the name that FFmpeg opens it by."""
    if _DRIVER == "v4l2":
        return sorted(map(str, BY_ID.glob("*-video-index0")))
    try:
        devices = [d for d in av.enumerate_input_devices(_DRIVER) if "video" in d.media_types]
    except av.FFmpegError:
        return []
    if _DRIVER == "dshow":
        return [f"video={device.name}" for device in devices]
    return [f"{d.name}:none" for d in devices if not d.description.startswith("Capture screen")]


def webcam_captures(device: str, settings: SourceSettings) -> Generator[Capture, None, None]:
    width, height = settings.resolution or _RESOLUTION
    options = {"video_size": f"{width}x{height}", "fpsprobesize": "0"}
    if _DRIVER == "avfoundation":
        options["framerate"] = "30"  # FFmpeg's default, 29.97, is one that Macs refuse
    elif _DRIVER == "v4l2" and width * height > _RESOLUTION[0] * _RESOLUTION[1]:
        options["input_format"] = "mjpeg"  # USB 2 carries few raw frames of that size
    try:
        with av.open(device, format=_DRIVER, options=options, timeout=settings.timeout) as camera:
            yield from video_track(settings.rotation).captures(camera)
    except av.FFmpegError as error:
        raise SourceError(f"Can't read the camera {device}: {_trouble(error)}.") from None
    except InputError as error:
        raise SourceError(f"Can't read the camera {device}: {error}") from None


def check_access(device: str) -> None:
    """Refuse at once what no retry would mend."""
    if _DRIVER != "v4l2":
        return
    if not Path(device).exists():
        raise SourceError(f"There is no camera at {device}; `teachbox doctor` looks for one.")
    if not os.access(device, os.R_OK | os.W_OK):
        raise SourceError(
            f"This user may not use {device}: run `sudo usermod -aG video $USER` and log in again."
        )


def _trouble(error: av.FFmpegError) -> str:
    match error:
        case FileNotFoundError() | OSError(errno=errno.ENODEV):
            return "it is unplugged"
        case OSError(errno=errno.EBUSY):
            return "another program is using it"
        case av.ExitError():
            return "it has stopped sending"
    return str(error.strerror).lower()
