"""Small pictures for people, of frames and of sounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from teachbox.core.region import WHOLE_FRAME
from teachbox.media.images import crop_and_resize, encode_jpeg
from teachbox.media.spectrogram import spectrogram

_LONG_SIDE = 640
_QUALITY = 75


def picture_of(data: NDArray[Any]) -> bytes:
    """A JPEG of a picture, or of a sound's spectrogram."""
    if data.ndim == 1:
        return encode_jpeg(spectrogram(data))
    height, width, _ = data.shape
    if (scale := _LONG_SIDE / max(width, height)) < 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        data = crop_and_resize(data, WHOLE_FRAME, size)
    return encode_jpeg(data, _QUALITY)


def picture_of_clip(clip: bytes) -> bytes:
    from teachbox.media.sound import read_sound  # loads FFmpeg

    return picture_of(np.concatenate([np.empty(0, np.float32), *read_sound(clip)]))
