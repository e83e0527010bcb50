"""What listening costs: CPU in real time, and memory for a long file. Linux only."""

import subprocess
import sys
import time
from contextlib import closing
from unittest.mock import patch

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.live.watcher import Watcher
from teachbox.media.sound import Resampler
from teachbox.sources.base import Frame
from tools.kit import simulated_sound, sound_trials
from tools.kit.report import print_table

ONE_THREAD = True

SECONDS = 20
BLOCK = 0.1  # seconds, as a microphone is read
AIMS = {"yamnet": 4, "whisper": 4}  # % of a core
CLASSIFY = """
import sys, teachbox
from tools.kit.timing import megabytes
teachbox.open(sys.argv[1]).classify(sys.argv[2])
print(megabytes())
"""


def listening(box, sound):
    """% of a core, and network runs a second, while 48 kHz stereo comes at its own pace."""
    fast = np.interp(np.arange(0, len(sound), 1 / 3), np.arange(len(sound)), sound) * 32767
    stereo = np.stack([fast, fast], axis=1).astype(np.int16)
    resample = Resampler(3 * SAMPLE_RATE)
    box.classify(simulated_sound.beeps(1000, 1))
    with (
        closing(Watcher("bench", box)) as watcher,
        patch.object(box.extractor, "network", wraps=box.extractor.network) as network,
    ):
        start = time.process_time()
        for block in np.array_split(stereo, round(SECONDS / BLOCK)):
            time.sleep(BLOCK)
            watcher.process(Frame(resample(block), time.monotonic()), live=True)
        return 100 * (time.process_time() - start) / SECONDS, network.call_count / SECONDS


def cpu(data, targets):
    rng, clips = np.random.default_rng(0), sound_trials.esc10(data)
    length = simulated_sound.samples(SECONDS)
    talk = np.concatenate([clip.sound for clip in sound_trials.digits(data)[::12]])[:length]
    rooms = {
        "Silence": simulated_sound.noise(length, -70, rng),
        "Room noise": simulated_sound.noise(length, -50, rng),
        "Talk without a pause": simulated_sound.at_level(talk, -30),
    }
    rows = []
    for model, aim in AIMS.items():
        with sound_trials.taught(model, sound_trials.pick(clips, rng)) as box:
            own = [(model, name, *listening(box, sound)) for name, sound in rooms.items()]
        targets.at_most(f"Listening, {model}, % of a core", max(row[2] for row in own), aim)
        rows += own
    print_table(["Model", "Input", "% of a core", "Network runs a second"], rows)


def memory(data, targets):
    clips = sound_trials.esc10(data)
    with sound_trials.taught("yamnet", sound_trials.pick(clips, np.random.default_rng(0))) as box:
        peaks = {}
        for minutes in 1, 60:
            path = box.store.folder / f"{minutes}.flac"
            loop = ["-stream_loop", "-1", "-i", clips[0].path, "-t", str(60 * minutes), "-ac", "2"]
            subprocess.run(["ffmpeg", "-v", "error", *loop, "-sample_fmt", "s16", path], check=True)
            command = [sys.executable, "-c", CLASSIFY, box.store.folder, path]
            peaks[minutes] = float(subprocess.check_output(command))
    print_table(["Minutes of 44.1 kHz stereo FLAC", "Peak MB"], peaks.items())
    targets.at_most("Memory for an hour, times that for a minute", peaks[60] / peaks[1], 1.02)


PARTS = cpu, memory


def run(arguments, targets):
    for part in arguments.parts:
        part(arguments.data, targets)
