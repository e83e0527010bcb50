"""Choosing the windows of a take: those that hold the sound, without the button's clicks."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound
from teachbox.media.loudness import HOP, hop_powers
from teachbox.pipeline.base import Sample
from teachbox.pipeline.framewise import MAX_FRAMES, spare_frame
from teachbox.pipeline.sound.windows import NEGLIGIBLE, SoundSample, Window

# In hops. The press is heard late, by the microphone's latency, and the release early.
_PRESS_ZONE, _RELEASE_ZONE = 19, 13
_CLICK_RADIUS = 4  # this far to either side, a click has died away; no syllable is so brief
_CLICK_HEIGHT = 10.0  # times the power there
_RINGING = 6


class SoundRecorder:
    """A steady background is taught only if nothing stands out from it."""

    def __init__(self) -> None:
        self._kept: list[tuple[Window, Sample]] = []

    def offer(self, sample: Sample) -> None:
        window = cast(SoundSample, sample).tick.window
        if window is None:
            return
        kept = [*self._kept, (window, sample)]
        kept = [pair for pair in kept if pair[0].stands_out] or kept
        loudest = max(window.power for window, _ in kept)
        self._kept = [pair for pair in kept if pair[0].power >= loudest * NEGLIGIBLE]
        if len(self._kept) > MAX_FRAMES:
            del self._kept[spare_frame(np.array([sample.vector for _, sample in self._kept]))]

    def chosen(self) -> Sequence[Sample]:
        return [sample for _, sample in self._kept]


class ClickTrimmer:
    """Passes on the sound of one press, but for a click at either end."""

    def __init__(self) -> None:
        self._held = np.empty(0, np.float32)
        self._started = False

    def feed(self, block: Sound) -> Sound:
        self._held = np.concatenate([self._held, block])
        if not self._started and len(self._held) < (_PRESS_ZONE + _RINGING) * HOP:
            return block[:0]
        self._trim_start()
        passed, self._held = np.split(self._held, [-(_RELEASE_ZONE + _CLICK_RADIUS) * HOP])
        return passed

    def flush(self) -> Sound:
        self._trim_start()
        clicks = _clicks(self._held[::-1], _RELEASE_ZONE)
        return self._held[: -(clicks[-1] + 3) * HOP] if len(clicks) else self._held

    def _trim_start(self) -> None:
        if not self._started and len(clicks := _clicks(self._held, _PRESS_ZONE)):
            self._held = self._held[(clicks[-1] + _RINGING) * HOP :]
        self._started = True


def _clicks(sound: Sound, zone: int) -> NDArray[np.intp]:
    """The hops among the first few that are far louder than those before and after them."""
    powers = hop_powers(np.diff(sound[: (zone + _CLICK_RADIUS) * HOP + 1]))  # without the rumble
    around = np.pad(powers, _CLICK_RADIUS)
    sides = np.maximum(around[: len(powers)], around[2 * _CLICK_RADIUS :])
    return np.flatnonzero((powers > _CLICK_HEIGHT * sides)[:zone])
