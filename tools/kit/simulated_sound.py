"""Noise, beeps, speech from eSpeak NG, and what rooms and microphones do to a sound."""

import subprocess

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.media.loudness import hop_powers
from teachbox.media.sound import read_sound
from teachbox.pipeline.sound.windows import WindowFinder

ACCENTS = "en-us en-us en-us en-gb en-gb-x-rp en-gb-scotland en-029 en-us-nyc en-gb-x-gbclan"
VOICES = (
    "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Andy Annie linda steph Michael "
    "edward david john paul robert belinda benjamin"
)
# The benchmarks' words, and those that sound the same, which nothing is fitted on.
DIGITS = "zero one won two too three four for fore five six seven eight ate nine"


def read(file):
    return np.concatenate(list(read_sound(file)))


def samples(seconds):
    return round(seconds * SAMPLE_RATE)


def times(seconds):
    return np.arange(samples(seconds)) / SAMPLE_RATE


def at_level(sound, decibels):
    """Scaled so that the part within 30 dB of its peak has this level."""
    powers = hop_powers(sound.astype(np.float32))
    level = np.sqrt(powers[powers >= powers.max() / 1000].mean())
    return (sound * (10 ** (decibels / 20) / level)).astype(np.float32)


def noise(length, decibels, rng, slope=1.0):
    """A slope of 0 is white, 1 is pink and 2 is brown."""
    size = 1 << (length - 1).bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(size))
    spectrum /= np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 50) ** (slope / 2)
    return at_level(np.fft.irfft(spectrum)[:length], decibels)


def machine(length, decibels, rng):
    """A motor's hum and a fan's rush."""
    time = np.arange(length) / SAMPLE_RATE
    hum = sum(np.sin(2 * np.pi * (100 * n * time + rng.random())) / n for n in range(1, 8))
    return at_level(hum + noise(length, 0, rng, 0.8), decibels)


def beeps(pitch, count, gap=0.15):
    """Each lasts 150 ms."""
    time = times(0.15)
    beep = np.sin(2 * np.pi * pitch * time) * np.minimum(np.minimum(time, time[::-1]) / 0.005, 1)
    return np.tile(np.pad(beep, (0, samples(gap))), count)[: -samples(gap)].astype(np.float32)


def beep_pattern(pitch, notes):
    """Each note is its seconds on and its seconds off. It ends with its last beep."""
    parts = []
    for on, off in notes:
        time = times(on)
        beep = np.sin(2 * np.pi * pitch * time) * np.minimum(1, 200 * np.minimum(time, on - time))
        parts += [beep, np.zeros(samples(off))]
    return np.concatenate(parts[:-1], dtype=np.float32)


def speak(text, rng):
    """In a random voice. The text may hold SSML."""
    voice = f"{rng.choice(ACCENTS.split())}+{rng.choice(VOICES.split())}"
    manner = ["-v", voice, "-s", str(rng.integers(120, 220)), "-p", str(rng.integers(25, 75))]
    command = ["espeak-ng", "-m", "--stdout", *manner, text]
    return read(subprocess.run(command, capture_output=True, check=True).stdout)


def speak_each(words, rng):
    """One clip a word, all in one random voice."""
    text = "".join(f'{word}{rng.choice(list("..?!,"))}<break time="1500ms"/>' for word in words)
    sound = speak(text, rng)
    loud = np.flatnonzero(np.abs(sound) > 0.003)
    clips = np.split(loud, np.flatnonzero(np.diff(loud) > samples(0.4)) + 1)
    return [sound[clip[0] : clip[-1]] for _, clip in zip(words, clips, strict=True)]


def made_up_sound(seed, rng):
    """A rendering of the beep, bell, knock or hiss that the seed stands for."""
    timbre = np.random.default_rng(seed)
    pitch = 150 * 2 ** timbre.uniform(0, 5) * rng.uniform(0.99, 1.01)
    time = times(0.04 * 2 ** timbre.uniform(0, 4) * rng.uniform(0.85, 1.15))
    progress = time / time[-1]
    glide = 2 ** (progress * timbre.choice([0, 0, timbre.uniform(-1, 1)]))
    phase = 2 * np.pi * pitch * glide.cumsum() / SAMPLE_RATE
    stretch, softness = timbre.choice([1, timbre.uniform(1, 1.6)]), timbre.uniform(0.5, 3)
    partials = [n for n in range(1, timbre.integers(2, 8)) if n == 1 or n**stretch * pitch < 6000]
    tone = sum(np.sin(n**stretch * phase) / n**softness for n in partials)
    frequencies = np.fft.rfftfreq(len(time), 1 / SAMPLE_RATE)
    band = np.exp(-(np.log((frequencies + 1) / pitch) ** 2) / timbre.uniform(0.05, 2))
    rush = np.fft.irfft(np.fft.rfft(rng.standard_normal(len(time))) * band, len(time))
    share = timbre.choice([0, 1, timbre.random()])
    note = (1 - share) * tone / tone.std() + share * rush / rush.std()
    note *= np.exp(-timbre.choice([0, 3, 6]) * progress) * np.minimum(time[::-1] / 0.005, 1)
    note = np.pad(note, (0, samples(timbre.uniform(0.05, 0.2) * rng.uniform(0.85, 1.15))))
    return np.tile(note, timbre.integers(1, 4))[: samples(0.8)]


def echoed(sound, decay, amplitude, rng):
    """In a room whose echo falls by 60 dB in `decay` seconds. At amplitude 1 it is as loud."""
    time = times(decay)
    response = rng.standard_normal(len(time)) * 1000 ** (-time / decay)
    response *= amplitude / np.linalg.norm(response)
    response[0] += 1
    length = len(sound) + len(time)
    size = 1 << length.bit_length()
    heard = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(response, size))
    return heard[:length].astype(np.float32)


def recorded(sound, rng):
    """As a random microphone hears it in a random room, with a little time before and after."""
    size = 2 * SAMPLE_RATE
    frequencies = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    colour = np.interp(np.log(frequencies + 60), np.linspace(4, 9, 8), rng.normal(0, 5, 8))
    spectrum = np.fft.rfft(sound, size) * 10 ** (colour / 20)
    if rng.random() < 0.4:  # a telephone's bandwidth
        spectrum /= 1 + (frequencies / 3800) ** 40
    if rng.random() < 0.5:
        time = times(0.4)
        echo = rng.standard_normal(len(time)) * 1000 ** (-time / rng.uniform(0.1, 0.5))
        echo *= rng.uniform(0.1, 1) / np.linalg.norm(echo)
        spectrum *= 1 + np.fft.rfft(echo, size)
    sound = at_level(np.fft.irfft(spectrum)[: len(sound) + samples(0.2)], -30)
    sound = np.pad(sound, (samples(rng.uniform(0.5, 0.7)), samples(0.2)))
    return sound + noise(len(sound), rng.uniform(-70, -38), rng, rng.uniform(0, 2))


def windows_of(sound, model):
    """The windows that hold the sound, as teaching finds them for a manifest's [input]."""
    finder = WindowFinder(model, live=False, pressed=False)
    return [tick.window for tick in finder.feed(sound) + finder.flush() if tick.window]
