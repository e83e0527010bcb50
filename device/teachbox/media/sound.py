"""Sound in any form to mono blocks at SAMPLE_RATE, and short clips back to bytes."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from numbers import Real
from typing import Any

import av
import numpy as np
from av.stream import Stream
from numpy.typing import NDArray

from teachbox.core.arrays import SAMPLE_RATE, Sound
from teachbox.errors import InputError
from teachbox.media.containers import Packet, open_track
from teachbox.media.mixing import Mixer

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
CLIP_TYPE = "audio/mpeg"

_MOST_GATHERED = 2**20  # samples; a second of every channel at the top rate would be 400 MB
_CLIP_BIT_RATE = 48_000


class Resampler:
    """Takes one unbroken sound at any rate, a block at a time."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._mix = Mixer()
        self._resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)

    def __call__(self, samples: NDArray[Any] | None) -> Sound:
        """`samples` is [time, channel]. None ends the sound, and gives what was held back."""
        frame = None
        if samples is not None:
            frame = av.AudioFrame.from_ndarray(self._mix(samples)[None], "flt", "mono")
            frame.rate = self.rate
        parts = [part.to_ndarray()[0] for part in self._resampler.resample(frame)]
        return np.concatenate([np.empty(0, np.float32), *parts], dtype=np.float32)


def read_sound(file: str | os.PathLike[str] | bytes) -> Iterator[Sound]:
    """The sound of a file or a video, about a second at a time."""
    with open_track(file, "audio", {}) as (stream, packets):
        yield from decode(stream, packets, seconds=1.0)


def decode(stream: Stream | None, packets: Iterable[Packet], seconds: float) -> Iterator[Sound]:
    """A sound track, in blocks of about this length."""
    if not isinstance(stream, av.AudioStream) or not stream.cctx:
        raise InputError("it has no sound track that can be decoded.")
    resampler = None
    for samples, rate in _gathered(_decoded(stream, packets), seconds):
        if resampler is None or rate != resampler.rate:
            resampler = Resampler(rate)
        yield resampler(samples)
    if resampler:
        yield resampler(None)


def convert_array(array: NDArray[Any], rate: float = SAMPLE_RATE) -> Iterator[Sound]:
    """From floats within ±1 or integers of any width, with the channels on either axis."""
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"A sound's rate is from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}.")
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "iuf":
        kind = getattr(array, "dtype", type(array).__name__)
        raise InputError(f"A sound is an array of numbers, not of type {kind}.")
    samples = array[:, None] if array.ndim == 1 else array
    if samples.ndim != 2 or min(samples.shape) > MAX_CHANNELS:
        raise InputError(
            f"A sound array has the shape (samples,) or (samples, channels), not {array.shape}."
        )
    if 0 < len(samples) < samples.shape[1]:
        samples = samples.T
    wide = samples.dtype.kind == "i" and samples.itemsize > 2
    if wide and samples.min(initial=0) >= -(2**15) and samples.max(initial=0) < 2**15:
        samples = samples.astype(np.int16)  # 16-bit sound, whatever type holds it
    resample = Resampler(round(rate))
    for start in range(0, len(samples) if samples.size else 0, resample.rate):
        block = samples[start : start + resample.rate]
        if not np.isfinite(block).all():
            raise InputError("A sound array can't hold NaN or infinity.")
        yield resample(block)
    yield resample(None)


def encode_clip(sound: Sound) -> bytes:
    """As MP3, the one small format that every browser plays."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=_CLIP_BIT_RATE)
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def _decoded(
    stream: av.AudioStream, packets: Iterable[Packet]
) -> Iterator[tuple[NDArray[Any], int]]:
    """Samples as [time, channel], and their rate; damaged packets are passed over."""
    padded = stream.cctx.name == "pcm_f24le"
    for packet in packets:
        with suppress(av.FFmpegError):
            for frame in stream.decode(packet):
                channels = frame.layout.nb_channels
                if not MIN_RATE <= frame.rate <= MAX_RATE or channels > MAX_CHANNELS:
                    raise InputError(f"it claims {channels} channels at {frame.rate} Hz.")
                samples = _unpad(bytes(packet), frame) if padded else frame.to_ndarray()
                planar = frame.format.is_planar and not padded
                yield samples.T if planar else samples.reshape(-1, channels), frame.rate


def _unpad(packet: bytes, frame: av.AudioFrame) -> NDArray[np.int32]:
    """24-bit WAV samples in four bytes, at either end of them; FFmpeg takes these for floats."""
    words = np.frombuffer(packet, "<i4", frame.samples * frame.layout.nb_channels)
    return words << 8 if (words & 0xFF).any() else words


def _gathered(
    pieces: Iterable[tuple[NDArray[Any], int]], seconds: float
) -> Iterator[tuple[NDArray[Any], int]]:
    """Join a codec's tiny frames, which cost more to convert one by one than to decode."""
    held: list[NDArray[Any]] = []
    length = held_rate = 0
    for samples, rate in pieces:
        if held and (rate, samples.shape[1]) != (held_rate, held[0].shape[1]):
            yield np.concatenate(held), held_rate
            held, length = [], 0
        held.append(samples)
        length, held_rate = length + len(samples), rate
        if length >= seconds * rate or length * samples.shape[1] >= _MOST_GATHERED:
            yield np.concatenate(held), rate
            held, length = [], 0
    if held:
        yield np.concatenate(held), held_rate
