"""Noticing that a camera goes on sending, but always the same picture."""

import zlib
from collections import deque
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Picture

_LOOK_SECONDS = 1.0
_LOOKS = 4  # within which it must come again: an encoder repaints it at each key frame
_STEP = 8  # rows; whatever a codec renews is a block that high at least


class _Look(NamedTuple):
    checksum: int
    since: float  # when that picture was first seen
    time: float


class FreezeDetector:
    """A sensor's noise makes every true picture differ, so only the very same bytes count."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._recent: deque[_Look] = deque(maxlen=_LOOKS)
        self._picture: Picture | None = None  # the last, which a still scene's source repeats

    def __call__(self, picture: Picture, time: float) -> bool:
        is_new, self._picture = picture is not self._picture, picture
        if is_new and (not self._recent or time - self._recent[-1].time >= _LOOK_SECONDS):
            rows = np.ascontiguousarray(picture[::_STEP])
            checksum = zlib.crc32(rows.data)
            since = next((look.since for look in self._recent if look.checksum == checksum), time)
            if since != time and (rows[:, ::_STEP] == rows[0, 0]).all():
                since = time  # the dark has no noise
            self._recent.append(_Look(checksum, since, time))
        return any(look.time - look.since >= self._seconds for look in self._recent)
