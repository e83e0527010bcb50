"""What a room sounds like when nothing happens in it, and what stands out from that."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound
from teachbox.media.loudness import HOP

Power: TypeAlias = NDArray[np.float32]  # [..., BANDS]; the bands add up to the mean square

BANDS = 64  # of 125 Hz, narrow enough for a beep to stand out from a louder machine
STEADY_HOPS = 16  # a floor is the least mean power over this long

_BINS_PER_BAND = HOP // BANDS
_TAPER = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)
_FAINTEST = np.float32(10**-9.0 / BANDS)  # -90 dB in all, the hiss of 16 bits and a little more
# Steady noise itself reaches twice its floor on average, and eight times in one band briefly.
_NARROW_RISE = 14.0
_BROAD_RISE = 4.0
_RARE_RISE = 8.0
_SUBTRACTED = 4.0  # times the floor
_LEAST_GAIN = 0.1

_TONAL = 30.0  # times the usual band's floor
_DEEP_PAUSE = 10.0  # in steady noise, the floor is under 3 times the tenth percentile
_LOWEST_TONE = 3  # band
_SHORTEST_TONE = 5  # hops
_AUDIBLE_TONE = 0.2  # of all the power, background included
_PURITY = 0.92
_OVERTONE = 10**-2.5  # of the tone's power; what is fainter would be lost in any noise

NO_FLOOR: Power = np.zeros(BANDS, np.float32)


def band_powers(sound: Sound) -> Power:
    """A row for each hop but the first, as a spectrum covers two."""
    return _powers(_spectra(sound))


def floor_of(powers: Power) -> Power:
    """Each band at its quietest. Whatever comes and goes leaves this as it is."""
    sums = np.cumsum(powers, axis=0, dtype=np.float64)
    least = (sums[STEADY_HOPS:] - sums[:-STEADY_HOPS]).min(axis=0) / STEADY_HOPS
    floor: Power = least.astype(np.float32)
    return floor


def floor_under_beeps(powers: Power) -> Power:
    """For a take, which quick beeps may fill from end to end. Their pauses show the true floor."""
    floor, pauses = floor_of(powers), np.quantile(powers, 0.1, axis=0)
    beeping = (floor > _TONAL * np.median(floor)) & (floor > _DEEP_PAUSE * pauses)
    beeping[:_LOWEST_TONE] = False
    return np.where(beeping, pauses, floor).astype(np.float32)


def standing_out(powers: Power, floor: Power) -> Power:
    """The power above the floor, or 0 if chance explains it, for each row but the first two."""
    recent = (powers[2:] + powers[1:-1] + powers[:-2]) / 3
    rise = (recent / np.maximum(floor, _FAINTEST))[:, 1:]  # the lowest band is rumble and wind
    real = (rise.max(axis=1) > _NARROW_RISE) | (rise.sum(axis=1) > _BROAD_RISE * rise.shape[1])
    excess: Power = np.maximum(recent - 2 * floor, 0).sum(axis=1) * real
    return excess


def rise(powers: Power, floor: Power) -> Power:
    """Each band's power above all that its background reaches but rarely."""
    risen: Power = np.maximum(powers - _RARE_RISE * floor, 0)
    risen[:, 0] = 0
    return risen


def cleaned(sound: Sound, floor: Power, *, always: bool) -> Sound | None:
    """Take the background out, so that a beep sounds the same with the fan on or off.

    Unless that is `always` wanted, any other sound gives None: its background may be a part of it,
    as a fire's roar is.
    """
    if not floor.any():
        return None
    spectra = _spectra(np.pad(sound, (HOP, HOP + -len(sound) % HOP)))
    edged = np.pad(_powers(spectra), ((1, 1), (0, 0)), "edge")
    powers = ((edged[2:] + 2 * edged[1:-1] + edged[:-2]) / 4).astype(np.float32)
    clear = powers > _NARROW_RISE * floor
    if _is_tone(powers, clear):
        gains = (clear & (powers > _OVERTONE * powers.max())).astype(np.float32)
    elif always:
        kept = 1 - _SUBTRACTED * floor / np.maximum(powers, 1e-20)
        gains = np.sqrt(np.maximum(kept, _LEAST_GAIN**2)).astype(np.float32)
    else:
        return None
    spectra[:, 1:] *= gains.repeat(_BINS_PER_BAND, axis=1)
    spectra[:, 0] *= gains[:, 0]
    pieces = np.fft.irfft(spectra) * _TAPER
    joined: Sound = (pieces[:-1, HOP:] + pieces[1:, :HOP]).astype(np.float32).ravel()
    return joined[: len(sound)]


def _is_tone(powers: Power, clear: NDArray[np.bool_]) -> bool:
    """Whether nearly all that stands out lies, from hop to hop, in two neighbouring bands."""
    risen = powers * clear
    pairs = (risen[:, _LOWEST_TONE:-1] + risen[:, _LOWEST_TONE + 1 :]).max(axis=1)
    pairs = pairs[pairs > _AUDIBLE_TONE * powers.sum(axis=1)]
    return len(pairs) >= _SHORTEST_TONE and bool(pairs.sum() > _PURITY * risen.sum())


def _spectra(sound: Sound) -> NDArray[np.complex64]:
    hops = sound[: len(sound) // HOP * HOP].reshape(-1, HOP)
    pieces = np.concatenate([hops[:-1], hops[1:]], axis=1)
    pieces -= pieces.sum(axis=1, keepdims=True) / (2 * HOP)  # many microphones have an offset
    return np.fft.rfft(pieces * _TAPER).astype(np.complex64, copy=False)


def _powers(spectra: NDArray[np.complex64]) -> Power:
    parts = spectra[:, 1:].view(np.float32).reshape(len(spectra), BANDS, 2 * _BINS_PER_BAND)
    powers: Power = np.einsum("tbp,tbp->tb", parts, parts) / np.float32(HOP**2)
    return powers
