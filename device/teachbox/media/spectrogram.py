"""Sound as a picture for people: time runs to the right, and pitch upwards."""

import numpy as np

from teachbox.core.arrays import Picture, Sound

_WIDTH, _HEIGHT = 384, 240
_SPAN = 512  # samples in one column
_QUIETEST_DB, _LOUDEST_DB = -85, -20
_STOPS = [(12, 14, 28), (48, 36, 112), (150, 52, 140), (244, 122, 84), (255, 236, 170)]

_WINDOW = np.hanning(_SPAN) / (_SPAN / 4)  # a sine at full scale comes out at 0 dB
_ROW_BINS = np.geomspace(_SPAN / 2 + 20, 22, _HEIGHT).astype(int) - 20  # near the mel scale
_PALETTE = np.column_stack(
    [
        np.interp(range(256), np.linspace(0, 255, len(_STOPS)), channel)
        for channel in np.transpose(_STOPS)
    ]
).astype(np.uint8)


def spectrogram(sound: Sound) -> Picture:
    padded = np.pad(sound, (0, max(_SPAN - len(sound), 0)))
    starts = np.linspace(0, len(padded) - _SPAN, _WIDTH).astype(int)
    spectra = np.abs(np.fft.rfft(padded[starts[:, None] + np.arange(_SPAN)] * _WINDOW))
    decibels = 20 * np.log10(spectra[:, _ROW_BINS].T + 1e-9)
    shades = np.interp(decibels, (_QUIETEST_DB, _LOUDEST_DB), (0, 255)).astype(np.uint8)
    picture: Picture = _PALETTE[shades]
    return picture
