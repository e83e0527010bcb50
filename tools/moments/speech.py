"""Words and short phrases in many synthetic voices: eSpeak NG's, Flite's and Piper's."""

import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial

import numpy as np

from teachbox.media.sound import convert_array
from tools.kit import simulated_sound

MANY_WORDS, WORDS, PHRASES = 1300, 140, 20
ESPEAK_VOICES, WORDS_AN_ESPEAK_VOICE = 12, 40
FLITE = "awb", "rms", "slt", "kal16"
PIPER = "john", "ljspeech"
_ENDINGS = list("..?!,")


def dictionary():
    """For the projection, which gains from more words far more than from more renderings.

    It is a list of renderings for each word, each in another voice.
    """
    rng, words, spoken = np.random.default_rng(0), _words()[WORDS:], defaultdict(list)
    for _ in range(3):
        for some in np.array_split(rng.permutation(words), MANY_WORDS // 20):
            for word, clip in zip(some, simulated_sound.speak_each(some, rng), strict=True):
                spoken[word].append(trimmed(clip))
    pipers = list(map(_piper, PIPER))
    for number, word in enumerate(words):
        flites = (partial(_flite, name) for name in rng.permutation(FLITE)[:2])
        for speak in *flites, pipers[number % len(pipers)]:
            spoken[word].append(trimmed(speak(word + rng.choice(_ENDINGS), rng)))
    return list(spoken.values())


def corpus():
    """For the combiner, as {text: {voice: renderings}}. The projection knows none of them."""
    rng, texts, spoken = np.random.default_rng(1), _words()[:WORDS], defaultdict(dict)
    for _ in range(PHRASES // 2):  # in pairs that share words
        phrase = rng.choice(texts[:WORDS], rng.integers(2, 5)).tolist()
        texts.append(" ".join(phrase))
        phrase[rng.choice([0, -1])] = rng.choice(texts[:WORDS])
        texts.append(" ".join(phrase))
    for number in range(ESPEAK_VOICES):
        some = rng.choice(texts, WORDS_AN_ESPEAK_VOICE, replace=False).tolist()
        clips = simulated_sound.speak_each(some * 3, rng)
        for at, text in enumerate(some):
            spoken[text][f"espeak {number}"] = [trimmed(c) for c in clips[at :: len(some)]]
    voices = [(name, partial(_flite, name), 1) for name in FLITE]
    for name, speak, count in voices + [(name, _piper(name), 3) for name in PIPER]:
        for text in texts:
            endings = rng.choice(_ENDINGS, count)
            spoken[text][name] = [trimmed(speak(text + ending, rng)) for ending in endings]
    return dict(spoken)


def _words():
    """Common short words from Whisper's vocabulary, in a fixed random order. None has a digit."""
    from transformers import WhisperTokenizer

    numbers = WhisperTokenizer.from_pretrained("openai/whisper-tiny").get_vocab()
    tokens = sorted(numbers, key=numbers.get)
    names = {token[1:].lower() for token in tokens if re.fullmatch("Ġ[A-Z][a-z]+", token)}
    words = [token[1:] for token in tokens if re.fullmatch("Ġ[a-z]{3,7}", token)]
    digits = tuple(simulated_sound.DIGITS.split())
    words = [word for word in words if word in names and not word.startswith(digits)]
    return np.random.default_rng(0).permutation(words[: WORDS + MANY_WORDS]).tolist()


def _flite(voice, text, rng):
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        pace = f"duration_stretch={rng.uniform(0.75, 1.2)}"
        command = ["flite", "-voice", voice, "--setf", pace, "-t", text, "-o", file.name]
        subprocess.run(command, check=True)
        return simulated_sound.read(file.name)


def _piper(name):
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json"))
    voice, options = PiperVoice.load(model, config), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    voice.session = onnxruntime.InferenceSession(model, options)

    def speak(text, rng):
        [chunk] = voice.synthesize(text, SynthesisConfig(length_scale=rng.uniform(0.85, 1.3)))
        return np.concatenate(list(convert_array(chunk.audio_float_array, chunk.sample_rate)))

    return speak


def trimmed(sound):
    loud = np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 60)
    return sound[loud[0] : loud[-1]].astype(np.float32)
