"""Fit a sound model's projection for [moments], and then its combiner.

    apt install espeak-ng flite
    pip install -e ".[test,bench]" piper-tts transformers
    python -m tools.moments DATA WORK --model whisper

The files are written where the manifest names them. Stores are tied to the projection, so one that
exists is left as it is. Hidden layers are fitted on real speech too, which `apt-get download`
fetches. DATA holds data/sounds. WORK keeps what takes long to make; delete the model's files
there after changing the model, the scenes or the evidence.
"""

import argparse
import pickle
from itertools import chain
from pathlib import Path

import numpy as np

from teachbox import extractors
from teachbox.extractors.loading import locate
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.moments import MomentCutter, MomentTap, moment_samples
from teachbox.extractors.network import open_inference
from teachbox.extractors.weights import read_weights
from tools.moments import episodes, hearing, projection, scenes, speech, teacher, training
from tools.moments.distillation import distil
from tools.moments.recordings import recordings
from tools.moments.targets import targets

_TURNS = 3  # in which each sound is heard


def kept(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def sorts(data, corpus):
    """Each sort of scene, from a generator of random numbers, and how many stores it gives."""
    chatter = [sounds[0] for voices in corpus.values() for sounds in voices.values()]
    return {
        "speakers": (lambda rng: scenes.speakers(corpus, 40, rng), 220),
        "appliances": (lambda rng: scenes.appliances(44, chatter, rng), 160),
        "beeps": (lambda rng: scenes.loose_beeps(10, rng), 30),
        "made-up": (lambda rng: scenes.made_up(16, rng), 55),
        "machines": (lambda rng: scenes.machines(16, rng), 30),
        "real": (lambda rng: scenes.real_sounds(data, rng), 130),
        "digits": (lambda rng: scenes.real_speakers(data, rng), 120),
        "dry": (lambda rng: scenes.appliances(22, chatter, rng, dry=True), 90),
        "noises": (lambda rng: scenes.plain_noises(8, rng), 30),
        "clips": (lambda rng: scenes.real_sounds(data, rng, files=True), 90),
    }


def fit_projection(manifest, folder, work, cache):
    tap, model = manifest.moments, manifest.input
    content, _ = read_weights(manifest, folder, None, download=True)
    run = open_inference(content, [tap.tap], model.example())
    plain = MomentCutter(MomentTap(tap.tensor, tap.root, stride=tap.stride), folder)

    def features(window):
        return plain.features(*run(model.prepare(window)))

    def hear(sounds):
        rng = np.random.default_rng(0)
        turns = (hearing.heard(sounds, model, features, rng) for _ in range(_TURNS))
        return kept(cache("heard"), lambda: list(chain(*turns)))

    dictionary = kept(work / "dictionary.pickle", speech.dictionary)
    sounds, renderings = list(chain(*dictionary)), len(dictionary[0])
    if tap.hidden:
        words = np.arange(len(sounds)).reshape(-1, renderings)
        sounds += kept(work / "recordings.pickle", lambda: recordings(work / "packages"))
        encoded = kept(work / "teacher.pickle", lambda: teacher.encoded(sounds))
        matrix, hidden = distil(hear(sounds), targets(encoded, words))
        np.save(folder / tap.hidden, hidden)
    else:
        words = [
            (number // renderings, moments[(places > 0) & (places < len(sounds[number]))])
            for number, moments, places in hear(sounds)
        ]
        step = moment_samples(model.window, len(features(model.example())))
        matrix = projection.fit_projection([word for word in words if len(word[1])], step)
    np.save(folder / tap.projection, matrix)


def fit_combiner(model, data, corpus, cache):
    def staged(seed, sort, make):
        made = make(np.random.default_rng(seed))
        return kept(cache(sort), lambda: [episodes.embedded(scene, model) for scene in made])

    numbered = enumerate(sorts(data, corpus).items())
    groups = [(staged(seed, sort, make), stores) for seed, (sort, (make, stores)) in numbered]
    every = [scene for group, _ in groups for scene in group]
    everyday = kept(cache("everyday"), lambda: episodes.everyday(every, model))
    asked = episodes.questions(groups, model, everyday, np.random.default_rng(0))
    combiner = training.fit_combiner(kept(cache("questions"), lambda: training.stacked(asked)))
    halves = {name: array.astype(np.float16) for name, array in everyday._asdict().items()}
    np.savez(model.tuning.combiner, **combiner._asdict(), **halves)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", required=True, help="a name, or the path of a manifest")
    arguments = parser.parse_args()
    path = locate(arguments.model)[1]
    manifest = read_manifest(path)
    if not (manifest.moments and manifest.moments.projection):
        parser.error(f"{path} names no `projection` in [moments]")

    def cache(what):
        return arguments.work / f"{path.stem}-{what}.pickle"

    arguments.work.mkdir(parents=True, exist_ok=True)
    if not (path.parent / manifest.moments.projection).exists():
        fit_projection(manifest, path.parent, arguments.work, cache)
    corpus = kept(arguments.work / "corpus.pickle", speech.corpus)
    fit_combiner(extractors.load(arguments.model), arguments.data, corpus, cache)


if __name__ == "__main__":
    main()
