"""The modality for sound."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import cast

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Sound, Vector
from teachbox.core.prediction import Prediction
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.extractors.sound import SoundExtractor
from teachbox.media.sound import CLIP_TYPE, convert_array, encode_clip, read_sound
from teachbox.pipeline.base import Item, Modality, Recorder, Sample, Sampler, Smoother
from teachbox.pipeline.sound.events import SoundSmoother, clip_verdict
from teachbox.pipeline.sound.recording import ClickTrimmer, SoundRecorder
from teachbox.pipeline.sound.windows import TICK, SoundSample, Tick, WindowFinder
from teachbox.sources.base import Frame
from teachbox.sources.sound import block_frames, sound_frames

_CLIP_PEAK = 0.7  # loud enough to hear in the gallery, with room for MP3's overshoot


class SoundModality(Modality):
    media_type = CLIP_TYPE

    def __init__(self, extractor: SoundExtractor) -> None:
        self._extractor = extractor

    def frames(self, item: Item, region: Region) -> Iterator[Frame]:
        if isinstance(item, str | PathLike | bytes):
            return sound_frames(item)
        if isinstance(item, np.ndarray):
            return block_frames(convert_array(item))
        if isinstance(item, tuple | list) and len(item) == 2:
            return block_frames(convert_array(*item))
        raise InputError(
            "This store is for sound: give a file, an array at 16 kHz or (array, rate), "
            f"not {type(item).__name__}."
        )

    def sampler(self, region: Region, *, live: bool, pressed: bool = False) -> Sampler:
        return SoundSampler(self._extractor, live=live, pressed=pressed)

    def recorder(self) -> Recorder:
        return SoundRecorder()

    def smoother(self) -> Smoother:
        return SoundSmoother(self._extractor.tuning.pause)

    def verdict(self, answers: Iterable[tuple[Sample, Prediction]]) -> Prediction | None:
        return clip_verdict(answers)

    def encode(self, sample: Sample) -> bytes:
        peak = max(float(np.abs(sample.data).max()), 1e-12)
        return encode_clip(sample.data * np.float32(_CLIP_PEAK / peak))

    def decode(self, media: bytes) -> Item:
        return np.concatenate(list(read_sound(media))), SAMPLE_RATE


class SoundSampler(Sampler):
    """Gives a sample every tick, for the level meter, but runs the network only on windows."""

    def __init__(self, extractor: SoundExtractor, *, live: bool, pressed: bool) -> None:
        self._extractor = extractor
        self._finder = WindowFinder(extractor.input, live=live, pressed=pressed)
        self._trimmer = ClickTrimmer() if pressed else None
        self._fed = 0  # samples
        self._started = 0.0  # the run's start, on the frames' clock
        self._latest: tuple[Sound, Vector] | None = None
        self._latest_until = 0.0

    def feed(self, frame: Frame) -> Sequence[Sample]:
        block = cast(Sound, frame.data)
        self._fed += len(block)
        self._started = frame.time - self._fed / SAMPLE_RATE
        if self._trimmer:
            block = self._trimmer.feed(block)
        return [self._sample(tick) for tick in self._finder.feed(block)]

    def flush(self) -> Sequence[Sample]:
        ticks = self._finder.feed(self._trimmer.flush()) if self._trimmer else []
        return [self._sample(tick) for tick in [*ticks, *self._finder.flush()]]

    def _sample(self, tick: Tick) -> SoundSample:
        if window := tick.window:
            self._latest = window.sound, self._extractor.embed(window.sound)
            self._latest_until = tick.end + (len(window.sound) + TICK) / SAMPLE_RATE
        elif tick.end > self._latest_until:
            self._latest = None
        data, vector = self._latest or (tick.block, None)
        level = min(float(np.abs(tick.block).max(initial=0)), 1.0)
        return SoundSample(data, vector, self._started + tick.end, level, tick=tick)
