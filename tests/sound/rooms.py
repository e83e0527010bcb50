"""Sounds laid out in a room, and listening to them."""

import wave

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.core.region import WHOLE_FRAME
from teachbox.demo import sounds
from teachbox.pipeline.teaching import Recording
from teachbox.pipeline.tracking import Tracker
from teachbox.sources.sound import block_frames
from tools.kit.simulated_sound import noise, samples


def teach_demo_sounds(box):
    rng = np.random.default_rng(0)
    for label in sounds.LABELS:
        box.teach(label, [sounds.example(label, rng) for _ in range(5)])


def bare(label, rng):
    """A demo sound without the time before and after it."""
    clip = sounds.example(label, rng)
    loud = np.flatnonzero(np.abs(clip) > 0.01)
    return clip[loud[0] : loud[-1]]


def room(seconds, placed, rng, decibels=-60):
    """`placed` maps each sound's start, in seconds, to the sound."""
    stream = noise(samples(seconds), decibels, rng)
    for start, sound in placed.items():
        stream[samples(start) :][: len(sound)] += sound
    return stream


def frames(stream, block=1000):
    return block_frames(np.split(stream, range(block, len(stream), block)))


def steps(box, stream):
    sampler = box.modality.sampler(WHOLE_FRAME, live=True)
    samples = [sample for frame in frames(stream) for sample in sampler.feed(frame)]
    return list(map(Tracker(box.modality, box.index).step, [*samples, *sampler.flush()]))


def events(box, stream, *, timed=False):
    begun = [(s.sample.time, s.decision.label) for s in steps(box, stream) if s.decision.began]
    return begun if timed else [label for _, label in begun]


def press(box, stream):
    recording = Recording(box.modality, WHOLE_FRAME, pressed=True)
    for frame in frames(stream):
        recording.feed(frame)
    return recording.finish()


def as_int16(sound):
    return np.rint(np.clip(sound, -1, 1) * 32767).astype("<i2")


def save_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(as_int16(sound).tobytes())
    return path


def at_48_khz(sound):
    return np.fft.irfft(np.fft.rfft(sound), 3 * len(sound)) * 3
