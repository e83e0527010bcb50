"""Choosing the windows of a take: those that hold the sound, without the button's clicks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from teachbox.core.arrays import Sound
from teachbox.core.grid import Grid
from teachbox.media.loudness import HOP, hop_powers
from teachbox.pipeline.base import Sample
from teachbox.pipeline.framewise import MAX_FRAMES, spare_frame
from teachbox.pipeline.sound.course import COURSE_TICKS, Heard
from teachbox.pipeline.sound.cutting import examples_of
from teachbox.pipeline.sound.sample import SoundSample
from teachbox.pipeline.sound.windows import NEGLIGIBLE, Window

# In hops. The press is heard late, by the microphone's latency, and the release early.
_PRESS_ZONE, _RELEASE_ZONE = 19, 13
_CLICK_RADIUS = 4  # this far to either side, a click has died away; no syllable is so brief
_CLICK_HEIGHT = 10.0  # times the power there
_RINGING = 6


class _Kept(NamedTuple):
    window: Window
    sample: SoundSample
    heard: list[Heard]  # before it, and then as long after it


class SoundRecorder:
    """A steady background is taught only if nothing stands out from it."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self._grids = grids
        self._kept: list[_Kept] = []

    def offer(self, sample: Sample) -> None:
        sample = cast(SoundSample, sample)
        for each in self._kept:
            if len(each.heard) < len(each.sample.heard) + COURSE_TICKS:
                each.heard.extend(sample.heard[-1:])
        if sample.tick.window is None:
            return
        kept = [*self._kept, _Kept(sample.tick.window, sample, list(sample.heard))]
        kept = [each for each in kept if each.window.stands_out] or kept
        loudest = max(each.window.power for each in kept)
        self._kept = [each for each in kept if each.window.power >= loudest * NEGLIGIBLE]
        if len(self._kept) > MAX_FRAMES:
            vectors = np.array([each.sample.vector for each in self._kept])
            pooled = vectors.shape[1] - sum(grid.size for grid in self._grids)
            del self._kept[spare_frame(vectors[:, :pooled])]

    def chosen(self) -> Sequence[Sample]:
        samples = [replace(each.sample, heard=each.heard) for each in self._kept]
        return examples_of(samples, self._grids[0]) if self._grids else samples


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
