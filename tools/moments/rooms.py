"""What throats, rooms, microphones and other people's talk do to a sound."""

from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from tools.kit.simulated_sound import at_level, echoed, machine, noise, samples


class Room(NamedTuple):
    """A place and a microphone, which stay the same from take to take."""

    colour: np.ndarray  # decibels, at eight frequencies
    narrow: bool  # a telephone's bandwidth
    decay: float  # seconds, of the echo
    echo: float  # its amplitude, against the direct sound's

    @classmethod
    def drawn(cls, rng, echo=1.0):
        wet = rng.uniform(0.1, echo) * (rng.random() < 0.6)
        return cls(rng.normal(0, 4, 8), rng.random() < 0.4, rng.uniform(0.1, 0.7), wet)

    def heard(self, sound, rng):
        """From some place in the room."""
        if self.echo:
            sound = echoed(sound, self.decay, self.echo * rng.uniform(0.6, 1), rng)
        size = 1 << (len(sound) + 256).bit_length()
        frequencies = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
        colour = self.colour + rng.normal(0, 1.5, 8)
        gains = 10 ** (np.interp(np.log(frequencies + 60), np.linspace(4, 9, 8), colour) / 20)
        if self.narrow:
            gains /= 1 + (frequencies / 3800) ** 40
        return np.fft.irfft(np.fft.rfft(sound, size) * gains)[: len(sound)].astype(np.float32)


def faster(sound, factor):
    """And higher, as from a shorter throat."""
    return np.interp(np.arange(0, len(sound) - 1, factor), np.arange(len(sound)), sound)


def unevenly(sound, rng):
    """Drawn out here and hurried there, louder here and softer there, at the same pitch.

    This is overlap-add by waveform similarity (Verhelst and Roelands, 1993).
    """
    hop, slack, padded = 192, 64, np.pad(sound, (64, 640))
    knots, taper = np.linspace(0, len(sound), 4), np.hanning(2 * hop + 1)[:-1]
    paces, gains = np.exp(rng.normal(0, 0.16, 4) + rng.normal(0, 0.1)), rng.normal(0, 2.5, 4)
    pieces, place, start = [], 0.0, slack
    while place < len(sound):
        pieces.append(padded[start:][: 2 * hop] * 10 ** (np.interp(place, knots, gains) / 20))
        place += hop * np.interp(place, knots, paces)
        near = min(int(place), len(sound))
        natural = padded[start + hop :][: 2 * hop]
        start = near + np.correlate(padded[near:][: 2 * (hop + slack)], natural).argmax()
    halves = (np.array(pieces) * taper).reshape(-1, 2, hop)
    return np.r_[halves[0, 0], (halves[1:, 0] + halves[:-1, 1]).ravel(), halves[-1, 1]]


def talk(words, length, rng):
    """Some of the recorded words, run together in phrases, at 0 dB."""
    parts, total = [], 0
    while total < length:
        word = at_level(words[rng.integers(len(words))], rng.normal(0, 2))
        parts.append(np.pad(word, (0, samples(rng.uniform(0.1, 0.5)) * (rng.random() < 0.2))))
        total += len(parts[-1])
    return np.roll(np.concatenate(parts), rng.integers(total))[:length]


def background(length, decibels, rng):
    if rng.random() < 0.2:
        return machine(length, decibels, rng)
    return noise(length, decibels, rng, rng.uniform(0, 2))
