"""The data sets, and teaching and listening as the sound benchmarks do it."""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teachbox.box import Box
from teachbox.core.region import WHOLE_FRAME
from teachbox.sources.sound import block_frames
from tools.kit import simulated_sound

TAUGHT = 5  # clips a class

_NOTHING = np.empty(0, np.float32)


class Clip(NamedTuple):
    label: str
    group: str  # the fold, or the speaker
    path: Path

    @property
    def sound(self):
        return _read(self.path)


class Event(NamedTuple):
    time: float
    label: str


_read = cache(simulated_sound.read)


def esc10(data):
    paths = sorted(Path(data, "data/sounds/esc10").glob("*/*"))
    return [Clip(path.parent.name, path.name[0], path) for path in paths]


def digits(data):
    paths = sorted(Path(data, "data/sounds/spoken-digits").glob("*/*"))
    return [Clip(path.parent.name, path.name.split("_")[1], path) for path in paths]


def groups(clips):
    return sorted({clip.group for clip in clips})


def pick(clips, rng):
    """TAUGHT clips of each class."""
    picked = []
    for label in sorted({clip.label for clip in clips}):
        pool = [clip for clip in clips if clip.label == label]
        picked += [pool[number] for number in rng.choice(len(pool), TAUGHT, replace=False)]
    return picked


@contextmanager
def taught(model, clips, **settings):
    """A new box, taught the `sound` of each clip."""
    with tempfile.TemporaryDirectory() as folder, Box(folder, model, **settings) as box:
        for label in sorted({clip.label for clip in clips}):
            box.teach(label, [clip.sound for clip in clips if clip.label == label])
        box.refit()
        yield box


def listen(box, blocks):
    """The samples that a live source gives, without their sound, so that an hour's can be kept."""
    sampler = box.modality.sampler(WHOLE_FRAME, live=True)
    heard = []
    for frame in block_frames(blocks):
        for sample in sampler.feed(frame):
            window = sample.tick.window and replace(sample.tick.window, sound=_NOTHING)
            tick = replace(sample.tick, block=_NOTHING, window=window)
            heard.append(replace(sample, data=_NOTHING, tick=tick))
    return heard


def events(box, heard):
    smoother = box.modality.smoother()
    found, prediction = [], None
    for sample in heard:
        if sample.vector is None:
            prediction = None
        elif sample.tick.window:
            prediction = box.index.classify(sample.vector)
        decision = smoother.update(sample, prediction)
        if decision.began:
            found.append(Event(sample.time, decision.label))
    return found
