"""From what the user gives as `--source` to a source."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from teachbox.core.model_identity import Medium
from teachbox.errors import SourceError
from teachbox.media.walk import walk
from teachbox.sources import url
from teachbox.sources.settings import SourceSettings

if TYPE_CHECKING:
    from teachbox.core.arrays import Picture
    from teachbox.sources.base import Frame, Source
    from teachbox.sources.reconnecting import Connect

_CAMERA = re.compile(r"(picamera|webcam)(?::([0-9]{1,3}))?|([0-9]{1,3})")
_DEFAULTS = SourceSettings()


def open_source(spec: str | None, medium: Medium, settings: SourceSettings = _DEFAULTS) -> "Source":
    """With no spec, the first camera or microphone that is found."""
    if medium == "vector":
        raise SourceError("This store takes vectors, which no camera or microphone gives.")
    if medium == "sound":
        from teachbox.sources.sound import open_sound_source

        return open_sound_source(spec, settings)

    from teachbox.sources.files import FileSource
    from teachbox.sources.reconnecting import LiveSource

    if spec is not None and not is_live(spec):
        if next(walk([spec], medium), None) is None:
            raise SourceError(f"There are no pictures or videos in {spec}.")
        return FileSource(spec, walk([spec], medium), partial(_turned, degrees=settings.rotation))
    name, connect = _connection(_find_camera() if spec is None else spec, settings)
    return LiveSource(name, connect, timeout=settings.timeout, fps=settings.fps)


def is_live(spec: str | None) -> bool:
    """Whatever is not a file or a folder."""
    # The os.path tests answer False where Path's would raise, and quote the spec.
    return spec is None or not (os.path.isfile(spec) or os.path.isdir(spec))  # noqa: PTH112, PTH113


def redact(spec: str) -> str:
    """The spec, fit for showing and logging."""
    return url.redact(spec) if is_live(spec) else spec


def _turned(path: Path, degrees: int) -> "Iterator[Frame]":
    from teachbox.media.images import turn
    from teachbox.sources.files import picture_frames

    for frame in picture_frames(path):
        yield replace(frame, data=turn(cast("Picture", frame.data), degrees))


def _find_camera() -> str:
    from teachbox.sources.picamera import count_cameras
    from teachbox.sources.webcam import find_webcams

    if count_cameras():
        return "picamera"
    if find_webcams():
        return "webcam"
    raise SourceError(
        "No camera was found; plug one in, or name a stream, a video or a folder as the source."
    )


def _connection(spec: str, settings: SourceSettings) -> "tuple[str, Connect]":
    from teachbox.sources import picamera, stream, webcam

    if camera := _CAMERA.fullmatch(spec):
        number = int(camera[2] or camera[3] or 0)
        if camera[1] == "picamera":
            return picamera.NAME, picamera.PiCamera(number, settings).captures
        if number >= len(found := webcam.find_webcams()):
            raise SourceError(f"There is no webcam {number}: plug it in (the first is webcam:0).")
        device = found[number]
    elif spec.startswith("/dev/"):
        device = spec
    elif url.is_address(spec):
        return redact(spec), partial(stream.stream_captures, url.escape(spec), settings)
    else:
        raise SourceError(
            f"There is no file or folder {spec}; other sources are picamera, webcam, /dev/video0 "
            "and rtsp:// or http:// addresses."
        )
    webcam.check_access(device)
    return device, partial(webcam.webcam_captures, device, settings)
