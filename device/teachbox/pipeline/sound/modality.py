"""The modality for sound."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import cast

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Vectors
from teachbox.core.prediction import Prediction
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.extractors.sound import SoundExtractor
from teachbox.media.sound import CLIP_TYPE, convert_array, encode_clip, read_sound
from teachbox.pipeline.base import Item, Modality, Recorder, Sample, Sampler, Smoother
from teachbox.pipeline.sound.cutting import examples_of, rejoined
from teachbox.pipeline.sound.events import SoundSmoother, clip_verdict
from teachbox.pipeline.sound.recording import SoundRecorder
from teachbox.pipeline.sound.sample import SoundSample
from teachbox.pipeline.sound.sampler import SoundSampler
from teachbox.sources.base import Frame
from teachbox.sources.sound import block_frames, sound_frames

_CLIP_PEAK = 0.7  # loud enough to hear in the gallery, with room for MP3's overshoot


class SoundModality(Modality):
    media_type = CLIP_TYPE

    def __init__(self, extractor: SoundExtractor) -> None:
        self._extractor, self._grids = extractor, extractor.patch_grids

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
        return SoundRecorder(self._grids)

    def smoother(self) -> Smoother:
        return SoundSmoother(self._extractor.tuning.pause, self._grids)

    def verdict(self, answers: Iterable[tuple[Sample, Prediction]]) -> Prediction | None:
        return clip_verdict(answers, has_course=bool(self._grids))

    def augment(self, burst: Sequence[Sample], *, known: int, rotate: bool) -> Sequence[Vectors]:
        return [np.array([example.vector]) for example in self._examples(burst)]

    def encode(self, sample: Sample) -> bytes:
        [example] = self._examples([sample])
        sound = example.data if example.clip is None else example.clip
        peak = max(float(np.abs(sound).max()), 1e-12)
        return encode_clip(sound * np.float32(_CLIP_PEAK / peak))

    def decode(self, media: bytes) -> Item:
        return np.concatenate(list(read_sound(media))), SAMPLE_RATE

    def _examples(self, burst: Sequence[Sample]) -> Sequence[SoundSample]:
        """Samples come from a recorder, from the live stream, or from another store's clips."""
        samples = cast(Sequence[SoundSample], burst)
        return (
            rejoined(examples_of(samples, self._grids[0]), self._grids[0])
            if self._grids
            else samples
        )
