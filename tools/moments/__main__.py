"""Fit a sound model's projection for [moments], and then its combiner.

    apt install espeak-ng flite
    pip install -e ".[test,bench]" piper-tts transformers
    python -m tools.moments DATA WORK --model whisper

The files are written where the manifest names them. Stores are tied to the projection, so one that
exists is left as it is. DATA holds data/sounds. WORK keeps what takes long to make; delete
the model's files there after changing the model, the scenes or the evidence.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np

from teachbox import extractors
from teachbox.extractors.loading import locate
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.moments import MomentCutter, MomentTap, moment_samples
from teachbox.extractors.network import open_inference
from teachbox.extractors.weights import read_weights
from tools.moments import episodes, projection, scenes, speech, training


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


def fit_projection(manifest, folder, dictionary, cache):
    tap, model = manifest.moments, manifest.input
    content, _ = read_weights(manifest, folder, None, download=True)
    run = open_inference(content, [tap.tap], model.example())
    plain = MomentCutter(MomentTap(tap.tensor, tap.root), folder)

    def features(window):
        return plain.features(*run(model.prepare(window)))

    step = moment_samples(model.window, len(features(model.example())))
    spoken = projection.spoken_words(dictionary, model, features, step, np.random.default_rng(0))
    words = kept(cache("words"), lambda: list(spoken))
    matrices = projection.fit_projection(words, step, bool(tap.hidden))
    for name, matrix in zip([tap.projection, tap.hidden], matrices, strict=False):
        np.save(folder / name, matrix)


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
        dictionary = kept(arguments.work / "dictionary.pickle", speech.dictionary)
        fit_projection(manifest, path.parent, dictionary, cache)
    corpus = kept(arguments.work / "corpus.pickle", speech.corpus)
    fit_combiner(extractors.load(arguments.model), arguments.data, corpus, cache)


if __name__ == "__main__":
    main()
