"""How a camera or stream is set up."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

_Side = Annotated[int, Meta(ge=32, le=8192, multiple_of=2)]


class SourceSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fps: Annotated[float, Meta(ge=0.1, le=240)] | None = None  # the most that a live source yields
    rotation: Literal[0, 90, 180, 270] = 0  # degrees clockwise
    resolution: tuple[_Side, _Side] | None = None  # width and height to ask of a camera
    focus: Literal["auto", "once"] | Annotated[float, Meta(gt=0)] = "auto"  # or metres; Pi camera
    lock_exposure: bool = False  # keep the first exposure and white balance; Pi camera
    timeout: Annotated[float, Meta(ge=0.1, le=15)] = 3.0  # seconds without a frame until lost
    verify_tls: bool = True  # False accepts the certificate that a camera has made for itself

    @property
    def frame_rate(self) -> float:
        return self.fps or 15.0

    @property
    def snapshot_rate(self) -> float:
        """Each is a request, and a small camera that gets many stops answering."""
        return self.fps or 2.0
