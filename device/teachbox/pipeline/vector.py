"""Vectors that callers make themselves."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Any, cast

from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.extractors import Extractor
from teachbox.pipeline.base import Item, Sample, Sampler
from teachbox.pipeline.framewise import FramewiseModality
from teachbox.sources.base import Frame


class VectorModality(FramewiseModality, Sampler):
    """It keeps no state, so it serves as its own sampler."""

    media_type = "application/octet-stream"

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def frames(self, item: Item, region: Region) -> Iterator[Frame]:
        if isinstance(item, str | PathLike):
            model = self._extractor.identity.name
            raise InputError(f"A store for {model} takes arrays from Python, not the file {item}.")
        yield Frame(cast(Any, item), 0.0)

    def sampler(self, region: Region, *, live: bool, pressed: bool = False) -> Sampler:
        return self

    def feed(self, frame: Frame) -> Sequence[Sample]:
        vector = self._extractor.embed(frame.data)
        return [Sample(vector, vector, frame.time)]

    def encode(self, sample: Sample) -> None:
        return None

    def decode(self, media: bytes) -> Item:
        raise InputError("Bare vectors have no crops or clips.")
