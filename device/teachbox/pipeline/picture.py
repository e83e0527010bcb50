"""The modality for pictures and video."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import cast

from teachbox.core.arrays import Picture, Vectors
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.extractors.picture import PictureExtractor
from teachbox.media.images import crop_and_resize, encode_jpeg, load_picture
from teachbox.media.jfif import bounded, with_pixel_aspect
from teachbox.pipeline.augmentation import augment_pictures
from teachbox.pipeline.base import Item, Sample, Sampler, Smoother
from teachbox.pipeline.framewise import FramewiseModality
from teachbox.pipeline.motion import MotionGate
from teachbox.pipeline.passing import PassingFilter
from teachbox.sources.base import Frame
from teachbox.sources.files import picture_frames


class PictureModality(FramewiseModality):
    media_type = "image/jpeg"

    def __init__(self, extractor: PictureExtractor) -> None:
        self._extractor = extractor

    def frames(self, item: Item, region: Region) -> Iterator[Frame]:
        if isinstance(item, str | PathLike | bytes):
            yield from picture_frames(item, region, self._extractor.size)
        elif isinstance(item, tuple):
            raise InputError("This store is for pictures, and was given sound.")
        else:
            yield Frame(load_picture(item, region, self._extractor.size), 0.0)

    def sampler(self, region: Region, *, live: bool, pressed: bool = False) -> Sampler:
        return PictureSampler(self._extractor, region, MotionGate() if live else None)

    def smoother(self) -> Smoother:
        return PassingFilter()

    def augment(self, burst: Sequence[Sample], *, known: int, rotate: bool) -> Sequence[Vectors]:
        return augment_pictures(self._extractor, burst, known=known, rotate=rotate)

    def encode(self, sample: Sample) -> bytes:
        return with_pixel_aspect(encode_jpeg(sample.data), sample.pixel_aspect)

    def decode(self, media: bytes) -> Item:
        return load_picture(media)


class PictureSampler(Sampler):
    def __init__(self, extractor: PictureExtractor, region: Region, gate: MotionGate | None):
        self._extractor = extractor
        self._region = region
        self._gate = gate
        self._last: Sample | None = None
        self._picture: Picture | None = None  # the last, which a still scene's source repeats

    def feed(self, frame: Frame) -> Sequence[Sample]:
        picture = cast(Picture, frame.data)
        left, top, right, bottom = self._region.pixels(picture.shape[1], picture.shape[0])
        if self._gate:
            is_new, self._picture = picture is not self._picture, picture
            opens = is_new and self._gate.opens(picture[top:bottom, left:right], frame.time)
            if self._last and not opens:
                return [replace(self._last, time=frame.time)]
        crop = crop_and_resize(picture, self._region, self._extractor.size)
        vector, maps = self._extractor.look(crop)
        aspect = bounded((right - left) / crop.shape[1] * crop.shape[0] / (bottom - top))
        self._last = Sample(
            crop, vector, frame.time, region=self._region, maps=maps, pixel_aspect=aspect
        )
        return [self._last]
