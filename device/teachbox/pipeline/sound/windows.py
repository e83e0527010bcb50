"""Decides which stretches of sound a model is run on.

A knock or a word gets one window, with the sound in its middle, so that it looks the same wherever
it fell. Longer sounds get a sliding window. Silence gets none.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Sound
from teachbox.extractors.sound import SoundInput
from teachbox.media.loudness import HOP, peak_power
from teachbox.pipeline.sound import noise_floor
from teachbox.pipeline.sound.noise_floor import (
    BANDS,
    NO_FLOOR,
    STEADY_HOPS,
    Power,
    band_powers,
    floor_of,
    floor_under_beeps,
)

TICK = STEADY_HOPS // 2 * HOP  # samples from one tick to the next: 128 ms
NEGLIGIBLE = 10**-1.5  # of the loudest window's power; a fainter one holds a breath or an echo

_MEMORY = 64  # ticks, after which an unchanging sound has become the background
_LIVE_LOOKAHEAD = 7  # ticks read before the first is judged; a file is read _MEMORY ahead
_PAUSE = round(0.3 * SAMPLE_RATE)  # ends a sound; the gaps inside a word are shorter
_LEAD_IN, _LEAD_OUT = 5 * HOP, 4 * HOP  # around a sound, for its soft edges
_SLIDE = 0.375  # of a window
_ECHO = 10**-3.5  # of a sound's peak power; what is fainter is its echo, or a breath
_PEAK_DECAY = 10**-0.25  # a tick
# A background fainter than the first is silence. Below the second it is the room's own tone, unless
# it is all that a clip holds. Both are floors, which lie about 3 dB under the mean power.
_SILENT, _ROOM_TONE = 10**-6.0, 10**-4.4
_OVER_ROOM = 10.0  # times the floor, which the peak power of a sound must reach


class Kind(Enum):
    WHOLE = auto()  # all of a short sound
    PART = auto()  # of a longer one
    STEADY = auto()  # the background itself, such as a running machine
    FAINT = auto()  # a quiet room, or a sound that is all but lost in it


@dataclass(frozen=True, slots=True)
class Window:
    sound: Sound
    kind: Kind
    power: float  # at its peak
    start: int  # in samples from the start of the run
    filled: range  # the samples that were heard; silence pads the rest

    @property
    def stands_out(self) -> bool:
        return self.kind in (Kind.WHOLE, Kind.PART)


@dataclass(frozen=True, slots=True)
class Tick:
    """One tick of the input."""

    block: Sound
    end: float  # seconds from the start of the run
    sounding: bool  # something stands out from the background, or did so within a short pause
    window: Window | None
    rise: Power | None  # [hop, band]: what stands out, if anything does


class WindowFinder:
    """Takes one unbroken run of sound, in blocks of any size."""

    def __init__(self, model: SoundInput, *, live: bool, pressed: bool) -> None:
        """`pressed`: it is a take from a microphone, which has a background however short it is."""
        self._length, self._isolate = model.window, model.isolate
        self._lookahead = TICK * (_LIVE_LOOKAHEAD if live else _MEMORY)
        self._pressed = pressed
        self._first_floor = floor_of if live else floor_under_beeps
        self._unread = np.empty(0, np.float32)
        self._recent = np.zeros(self._length + _PAUSE + 2 * TICK, np.float32)
        self._levels = np.zeros((_MEMORY, BANDS), np.float32)  # the mean power up to each tick
        self._powers = np.zeros((TICK // HOP, BANDS), np.float32)  # of the last tick
        self._peak = 0.0
        # In samples from the start of the run:
        self._now = 0
        self._onset: int | None = None  # of the sound that is going on
        self._end = 0  # of the last sound, so far
        self._last_window = 0

    def feed(self, block: Sound) -> list[Tick]:
        self._unread = np.concatenate([self._unread, block])
        return self._read() if self._now or len(self._unread) >= self._lookahead else []

    def flush(self) -> list[Tick]:
        """The ticks still owed when the run ends."""
        shortest = (STEADY_HOPS + 2) * HOP if self._pressed else 2 * HOP
        if self._now + len(self._unread) < shortest:
            return []
        return [*self._read(), self._tick(self._unread, last=True)]

    def _read(self) -> list[Tick]:
        if not self._now:
            self._start(self._unread[: self._lookahead])
        whole = len(self._unread) // TICK * TICK
        blocks, self._unread = self._unread[:whole].reshape(-1, TICK), self._unread[whole:]
        return [self._tick(block) for block in blocks]

    def _start(self, opening: Sound) -> None:
        self._recent[-HOP:] = opening[HOP - 1 :: -1]  # so that the start is no step
        if self._pressed or len(opening) >= _LIVE_LOOKAHEAD * TICK:  # a short clip is all sound
            self._levels[:] = self._powers[:] = self._first_floor(band_powers(opening))

    def _tick(self, block: Sound, *, last: bool = False) -> Tick:
        start = self._now
        self._now += len(block)
        self._recent = np.concatenate([self._recent[len(block) :], block])
        new = band_powers(self._recent[-HOP - len(block) :])
        powers, self._powers = np.concatenate([self._powers, new]), new
        if start and not last:
            self._levels[start // TICK % _MEMORY] = powers.sum(axis=0) / len(powers)
        floor = self._levels.min(axis=0)

        excess = noise_floor.standing_out(powers[-len(new) - 2 :], floor)
        self._peak = max(self._peak * _PEAK_DECAY, float(excess.max(initial=0)))
        if len(loud := np.flatnonzero(excess > self._peak * _ECHO)):
            if self._onset is None:
                self._onset = start + int(loud[0]) * HOP
            self._end = start + int(loud[-1]) * HOP

        if self._onset is None:
            window = self._steady_window(floor, last=last)
        else:
            over = last or self._now - self._end >= _PAUSE
            window = self._sound_window(self._onset, floor, over=over)
            if over:
                self._onset = None
        if window:
            self._last_window = self._now
            if self._pressed and window.kind is Kind.FAINT:
                window = None
        rise = noise_floor.rise(new, floor) * (excess > 0)[:, None] if excess.any() else None
        return Tick(block, self._now / SAMPLE_RATE, self._onset is not None, window, rise)

    def _steady_window(self, floor: Power, *, last: bool) -> Window | None:
        due = self._now - max(self._end, self._last_window) >= self._length
        if not (due or (last and not self._last_window)):
            return None
        if floor[1:].sum() < _SILENT:
            return None
        kind = Kind.FAINT if _is_room_tone(floor) else Kind.STEADY
        return self._window(kind, self._now - self._length, self._now, NO_FLOOR)

    def _sound_window(self, onset: int, floor: Power, *, over: bool) -> Window | None:
        start, stop = max(onset - _LEAD_IN, 0), min(self._end + _LEAD_OUT, self._now)
        if stop - start > self._length:
            due = over or self._now - self._last_window >= _SLIDE * self._length
            if due and stop > self._last_window:
                return self._window(Kind.PART, stop - self._length, stop, floor)
        elif over:
            if not self._isolate:
                stop = min((start + stop + self._length) // 2, self._now)
                start = stop - self._length
            return self._window(Kind.WHOLE, start, stop, floor)
        return None

    def _window(self, kind: Kind, start: int, stop: int, floor: Power) -> Window:
        origin = self._now - len(self._recent)
        sound = self._recent[max(start, 0) - origin : stop - origin]
        sound = sound - sound.mean()
        cleaned = noise_floor.cleaned(sound, floor, always=self._isolate)
        sound = sound if cleaned is None else cleaned
        before = _silence_before(sound, self._length)
        window = np.pad(sound, (before, self._length - len(sound) - before))
        power = peak_power(window)
        if cleaned is None and power < _OVER_ROOM * floor.sum() and _is_room_tone(floor):
            kind = Kind.FAINT  # the model would hear mostly the room
        return Window(
            window, kind, power, max(start, 0) - before, range(before, before + len(sound))
        )


def _is_room_tone(floor: Power) -> bool:
    return bool(floor[1:].sum() < _ROOM_TONE)


def _silence_before(sound: Sound, length: int) -> int:
    """It puts the centre of mass as near a window's middle as leaves all of the sound inside."""
    if len(sound) == length:
        return 0
    mass = np.abs(sound).cumsum()
    middle = int(np.searchsorted(mass, mass[-1] / 2))
    return min(max(length // 2 - middle, 0), length - len(sound))
