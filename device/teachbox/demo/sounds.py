"""Made-up household sounds, each time a little different, in a room that is never quite silent."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from teachbox.core.arrays import SAMPLE_RATE, Sound

Wave: TypeAlias = NDArray[np.float64]

_BLOCK = SAMPLE_RATE // 10


def _time(seconds: float) -> Wave:
    return np.arange(round(seconds * SAMPLE_RATE), dtype=np.float64) / SAMPLE_RATE


def _ringing(pitches: list[float], seconds: float) -> Wave:
    """Something that was struck: each partial dies away, and the higher ones sooner."""
    time = _time(seconds)
    wave = np.zeros(len(time))
    for number, pitch in enumerate(pitches, 1):
        wave += np.sin(2 * np.pi * pitch * time) * np.exp(-(4 + number) * time / seconds) / number
    return wave


def _spaced(parts: list[Wave], gap: float) -> Wave:
    return np.concatenate([np.pad(part, (0, round(gap * SAMPLE_RATE))) for part in parts])


def _knock(rng: Generator) -> Wave:
    pitch = rng.uniform(170, 200)
    rap = _ringing([pitch, 2.3 * pitch, 3.9 * pitch, 6.1 * pitch], rng.uniform(0.07, 0.1))
    return _spaced([rap * rng.uniform(0.7, 1) for _ in range(3)], rng.uniform(0.09, 0.14))


def _doorbell(rng: Generator) -> Wave:
    high = rng.uniform(650, 670)
    notes = [_ringing([pitch, 2.76 * pitch], rng.uniform(0.3, 0.4)) for pitch in (high, 0.8 * high)]
    return _spaced(notes, 0)


def _timer(rng: Generator) -> Wave:
    time = _time(rng.uniform(0.08, 0.1))
    beep = np.sin(2 * np.pi * rng.uniform(2750, 2850) * time)
    return _spaced([beep * np.hanning(len(time)) ** 0.25] * 3, rng.uniform(0.08, 0.1))


def _whistle(rng: Generator) -> Wave:
    time = _time(rng.uniform(0.45, 0.65))
    pitch = rng.uniform(1000, 1150) * 2 ** (time / time[-1]) + 15 * np.sin(2 * np.pi * 6 * time)
    wave: Wave = np.sin(2 * np.pi * pitch.cumsum() / SAMPLE_RATE) * np.hanning(len(time)) ** 0.5
    return wave


def _clap(rng: Generator) -> Wave:
    time = _time(0.2)
    rush = np.convolve(rng.standard_normal(len(time)), np.ones(rng.integers(3, 6)), "same")
    wave: Wave = rush * np.exp(-time / rng.uniform(0.015, 0.03))
    return wave


_MAKERS: dict[str, Callable[[Generator], Wave]] = {
    "knock": _knock,
    "doorbell": _doorbell,
    "timer": _timer,
    "whistle": _whistle,
    "clap": _clap,
}

MODEL = "whisper"
LABELS = tuple(_MAKERS)


def example(label: str, rng: Generator) -> Sound:
    """Two and a half seconds, with the sound somewhere in them."""
    wave = _MAKERS[label](rng)
    clip = rng.normal(0, 0.001, len(_time(2.5)))
    start = round(rng.uniform(0.3, 1.3) * SAMPLE_RATE)
    clip[start : start + len(wave)] += wave * rng.uniform(0.1, 0.7) / np.abs(wave).max()
    return clip.astype(np.float32)


def stream(rng: Generator) -> Iterator[tuple[Sound, float]]:
    """Endless blocks, each with its length in seconds."""
    while True:
        for number in rng.permutation(len(LABELS)):
            for block in example(LABELS[number], rng).reshape(-1, _BLOCK):
                yield block, _BLOCK / SAMPLE_RATE
