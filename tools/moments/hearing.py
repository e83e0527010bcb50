"""Clean speech as a model hears it: from another throat, in a room, and over other talk."""

from typing import NamedTuple

import numpy as np

from teachbox.extractors.moments import moment_samples
from tools.kit.simulated_sound import at_level, windows_of
from tools.moments import rooms

_SHARE = 0.4  # of a long sound's windows, which overlap


class Heard(NamedTuple):
    """One window of a sound."""

    number: int  # of the sound
    features: np.ndarray  # [moment, channel]
    places: np.ndarray  # [moment]: its middle, in samples of the clean sound


def heard(sounds, model, features, rng):
    """`model` is a manifest's [input], and `features` gives a window's moments."""
    for number, clean in enumerate(sounds):
        pace, start = np.exp(rng.uniform(-0.2, 0.18)), int(rng.integers(8000, 12_000))
        spoken = at_level(rooms.faster(clean, pace), 0)
        sound = np.pad(spoken, (start, 7000))
        if rng.random() < 0.12:  # within a sentence
            sound[start - 6000 : start], sound[-7000:] = (
                rooms.talk(sounds, length, rng) for length in (6000, 7000)
            )
        if rng.random() < 0.55:
            sound = sound + rooms.talk(sounds, len(sound), rng) * 10 ** (-rng.uniform(5, 20) / 20)
        sound = rooms.Room.drawn(rng, 0.7).heard(sound, rng)[: len(sound)] * 0.03
        sound = sound + rooms.background(len(sound), rng.uniform(-75, -42), rng)
        near = min(len(spoken), model.window) * 0.7
        windows = [
            window
            for window in windows_of(sound.astype(np.float32), model)
            if start + near - model.window <= window.start <= start + len(spoken) - near
        ]
        count = max(round(_SHARE * len(windows)), 1)
        for window in (windows[n] for n in rng.permutation(len(windows))[:count]):
            moments = features(window.sound)
            step = moment_samples(model.window, len(moments))
            middles = (np.arange(len(moments)) + 0.5) * step
            yield Heard(number, moments.astype(np.float16), (window.start - start + middles) * pace)
