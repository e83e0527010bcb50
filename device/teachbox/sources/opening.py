"""From what the user gives as `--source` to a source."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from teachbox.core.arrays import Picture
from teachbox.core.model_identity import Medium
from teachbox.errors import SourceError
from teachbox.media.images import turn
from teachbox.media.walk import walk
from teachbox.sources import url
from teachbox.sources.base import Ask, Frame, Source
from teachbox.sources.files import FileSource, picture_frames
from teachbox.sources.pushed import is_pushed
from teachbox.sources.reconnecting import Connect, LiveSource
from teachbox.sources.settings import SourceSettings

_CAMERA = re.compile(r"(picamera|webcam)(?::([0-9]{1,3}))?|([0-9]{1,3})")
_DEFAULTS = SourceSettings()


def open_source(
    spec: str | None, medium: Medium, settings: SourceSettings = _DEFAULTS, ask: Ask | None = None
) -> Source:
    """With no spec, the first camera or microphone that is found. With no `ask`, all is decoded."""
    if medium == "vector":
        raise SourceError("This store takes vectors, which no camera or microphone gives.")
    if is_pushed(spec):
        raise SourceError(f"Only `teachbox run` can be sent pictures, as the source {spec} needs.")
    if spec is not None and not is_live(spec):
        return _open_files(spec, medium, settings, ask)
    if medium == "sound":
        from teachbox.sources.sound import open_live_sound

        return open_live_sound(spec, settings)

    name, connect = _connection(_find_camera() if spec is None else spec, settings, ask)
    return LiveSource(name, connect, timeout=settings.timeout, fps=settings.frame_rate)


def is_live(spec: str | None) -> bool:
    """Whatever is not a file or a folder."""
    # The os.path tests answer False where Path's would raise, and quote the spec.
    return spec is None or not (os.path.isfile(spec) or os.path.isdir(spec))  # noqa: PTH112, PTH113


def redact(spec: str) -> str:
    """The spec, fit for showing and logging."""
    return url.redact(spec) if is_live(spec) else spec


def _open_files(spec: str, medium: Medium, settings: SourceSettings, ask: Ask | None) -> Source:
    if next(walk([spec], medium), None) is None:
        raise SourceError(f"There are no {medium}s or videos in {spec}.")
    if medium == "sound":
        from teachbox.sources.sound import sound_frames

        return FileSource(spec, walk([spec], medium), sound_frames)
    return FileSource(spec, walk([spec], medium), partial(_turned, settings.rotation, ask))


def _turned(degrees: int, ask: Ask | None, path: Path) -> Iterator[Frame]:
    size = ask().size if ask else None
    for frame in picture_frames(path, size=size[::-1] if size and degrees % 180 else size):
        yield replace(frame, data=turn(cast(Picture, frame.data), degrees))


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


def _connection(spec: str, settings: SourceSettings, ask: Ask | None) -> tuple[str, Connect]:
    from teachbox.sources import network, picamera, stream, webcam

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
        remote = network.NetworkCamera(spec, stream.video_track(settings.rotation, ask), settings)
        return remote.name, remote.captures
    else:
        raise SourceError(
            f"There is no file or folder {spec}; other sources are picamera, webcam, /dev/video0, "
            "push, mqtt:TOPIC and rtsp:// or http:// addresses."
        )
    webcam.check_access(device)
    return device, partial(webcam.webcam_captures, device, settings)
