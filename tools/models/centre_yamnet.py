"""Write the `centre` of models/yamnet.toml: what YAMNet makes of the talk and noise of any home.

    apt install espeak-ng
    python -m tools.models.centre_yamnet

Measured from there, talk and noise resemble nothing that is taught. Stores are tied to the
numbers, so new ones make a new model.
"""

import textwrap

import numpy as np

from teachbox import extractors
from teachbox.extractors.loading import locate
from tools.kit import simulated_sound

TALK = """
nobody knew where the little boat had gone until a farmer found it under the bridge and rang his
sister who lives beside the old mill she laughed because just last week they were joking about such
things over coffee anyway the children should be home from school by now so shall we start cooking
"""
SOUNDS = 300  # of each kind


def talk(rng):
    words = TALK.split()
    start = rng.integers(len(words))
    return simulated_sound.speak(" ".join(words[start : start + rng.choice([1, 3, 6, 9])]), rng)


def noise(rng):
    return simulated_sound.noise(
        simulated_sound.samples(rng.uniform(0.2, 4)), 0, rng, rng.uniform(0, 2)
    )


def made_up(rng):
    return simulated_sound.made_up_sound(rng.integers(2**32), rng)


def mean_vector(model, make, rng):
    vectors = []
    for _ in range(SOUNDS):
        sound = np.pad(
            simulated_sound.at_level(make(rng), rng.uniform(-40, -15)), simulated_sound.samples(0.6)
        )
        sound += simulated_sound.noise(len(sound), -55, rng)
        for window in simulated_sound.windows_of(sound, model.input):
            vectors.append(model.normalised(model.network(model.input.prepare(window.sound))))
    return np.mean(vectors, axis=0)


def main():
    model, rng = extractors.load("yamnet"), np.random.default_rng(0)
    shares = {talk: 0.6, noise: 0.3, made_up: 0.1}
    centre = sum(share * mean_vector(model, make, rng) for make, share in shares.items())
    numbers = textwrap.fill(", ".join(f"{value:.3f}" for value in centre), 96)
    path = locate("yamnet")[1]
    before = path.read_text().partition("centre = [")[0]
    path.write_text(f"{before}centre = [\n{textwrap.indent(numbers, '    ')}\n]\n")


if __name__ == "__main__":
    main()
