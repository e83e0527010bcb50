"""What a sampler gives for each tick of sound."""

from collections.abc import Sequence
from dataclasses import dataclass

from teachbox.core.arrays import Sound
from teachbox.pipeline.base import Sample
from teachbox.pipeline.sound.course import Heard
from teachbox.pipeline.sound.windows import Tick, Window


@dataclass(frozen=True, slots=True, kw_only=True)
class SoundSample(Sample):
    """`data` and `vector` are the latest window's, and repeat for a while after its own tick."""

    tick: Tick
    # That window, if the vector is new: at its own tick, and with a course, as a pause grows.
    window: Window | None = None
    heard: Sequence[Heard] = ()  # the last few seconds, if the model has moments
    run: int = 0  # of an example: how many samples of its take or clip were heard around it
    clip: Sound | None = None  # a whole pattern, to keep in place of the window

    @property
    def sounding(self) -> bool:
        return self.tick.sounding
