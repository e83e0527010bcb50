"""The data sets, and teaching and listening as the sound benchmarks do it."""

import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from teachbox.box import Box
from teachbox.core.region import WHOLE_FRAME
from teachbox.pipeline.tracking import Tracker
from teachbox.sources.sound import block_frames
from tools.kit import simulated_sound

TAUGHT = 5  # clips a class
# The sound combiners are fitted on these, and on no others.
FITTED_SPEAKERS, FITTED_FOLDS = ("george", "jackson", "nicolas"), "12"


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


@contextmanager
def all_taught(model, stores):
    """A new box for each list of clips."""
    with ExitStack() as stack:
        yield [stack.enter_context(taught(model, clips)) for clips in stores]


def events(boxes, blocks):
    """Each box's events in one live stream, which is embedded only once."""
    sampler = boxes[0].modality.sampler(WHOLE_FRAME, live=True)
    trackers, found = [Tracker(box.modality, box.index) for box in boxes], [[] for _ in boxes]
    for frame in block_frames(blocks):
        for sample in sampler.feed(frame):
            for tracker, own in zip(trackers, found, strict=True):
                if (decision := tracker.step(sample).decision).began:
                    own.append(Event(sample.time, decision.label))
    return found
