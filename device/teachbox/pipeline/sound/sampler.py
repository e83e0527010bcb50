"""From frames of sound to samples: windows are embedded, and joined into a course."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Sound, Vector
from teachbox.extractors.sound import SoundExtractor
from teachbox.pipeline.base import Sample, Sampler
from teachbox.pipeline.sound.course import COURSE_TICKS, Course, Heard
from teachbox.pipeline.sound.recording import ClickTrimmer
from teachbox.pipeline.sound.sample import SoundSample
from teachbox.pipeline.sound.windows import TICK, Tick, Window, WindowFinder
from teachbox.sources.base import Frame

# Only the pause after a pattern shows that it is whole, so the course is asked about again, for so
# many ticks from a sound's end. That runs no network.
ASKED_AGAIN = 5


class _Latest(NamedTuple):
    window: Window
    pooled: Vector
    until: float


class SoundSampler(Sampler):
    """Gives a sample every tick, for the level meter, but runs the network only on windows."""

    def __init__(self, extractor: SoundExtractor, *, live: bool, pressed: bool) -> None:
        self._extractor = extractor
        self._finder = WindowFinder(extractor.input, live=live, pressed=pressed)
        self._trimmer = ClickTrimmer() if pressed else None
        self._fed = 0  # samples
        self._started = 0.0  # the run's start, on the frames' clock
        self._latest: _Latest | None = None
        self._vector: Vector | None = None
        self._heard: deque[Heard] = deque(maxlen=COURSE_TICKS if extractor.patch_grids else 0)
        self._owed = 0  # ticks at which to ask again

    def feed(self, frame: Frame) -> Sequence[Sample]:
        block = cast(Sound, frame.data)
        self._fed += len(block)
        self._started = frame.time - self._fed / SAMPLE_RATE
        if self._trimmer:
            block = self._trimmer.feed(block)
        return [self._sample(tick) for tick in self._finder.feed(block)]

    def flush(self) -> Sequence[Sample]:
        ticks = self._finder.feed(self._trimmer.flush()) if self._trimmer else []
        ticks += self._finder.flush()
        return [self._sample(tick, last=tick is ticks[-1]) for tick in ticks]

    def _sample(self, tick: Tick, *, last: bool = False) -> SoundSample:
        moments = None
        if window := tick.window:
            pooled, moments = self._extractor.hear(window.sound)
            until = tick.end + (len(window.sound) + TICK) / SAMPLE_RATE
            self._latest = _Latest(window, pooled, until)
        elif self._latest and tick.end > self._latest.until:
            self._latest = self._vector = None

        if self._heard and self._heard[-1].tick.sounding and not tick.sounding:
            self._owed = ASKED_AGAIN
        if self._heard.maxlen:
            self._heard.append(Heard.of(tick, moments))
        heard = tuple(self._heard)
        if self._latest and (window or self._owed):
            window, grids = self._latest.window, self._extractor.patch_grids
            course = Course(heard, grids[0]).taps(over=last) if grids else ()
            self._vector = np.concatenate([self._latest.pooled, *course])
        self._owed = max(self._owed - 1, 0)

        data = self._latest.window.sound if self._latest else tick.block
        level = min(float(np.abs(tick.block).max(initial=0)), 1.0)
        time = self._started + tick.end
        return SoundSample(data, self._vector, time, level, tick=tick, window=window, heard=heard)
