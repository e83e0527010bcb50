"""A sample of sound."""

from dataclasses import dataclass, field

from teachbox.core.arrays import Sound
from teachbox.pipeline.base import Sample
from teachbox.pipeline.sound.windows import Tick


@dataclass(frozen=True, slots=True)
class SoundSample(Sample):
    """`data` and `vector` are the latest window's, and repeat for a while after its own moment."""

    tick: Tick = field(kw_only=True)

    @property
    def block(self) -> Sound:
        return self.tick.block
