"""Words and short phrases in many synthetic voices: eSpeak NG's, Flite's and Piper's."""

import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial

import numpy as np

from teachbox.media.sound import convert_array
from tools.kit import simulated_sound

WORDS, PHRASES = 260, 40
ESPEAK_VOICES, WORDS_AN_ESPEAK_VOICE = 60, 20
FLITE = "awb", "rms", "slt", "kal16"
PIPER = "john", "ljspeech"


def corpus():
    """{text: {voice: renderings}}"""
    rng = np.random.default_rng(0)
    texts, spoken = _texts(rng), defaultdict(dict)
    for number in range(ESPEAK_VOICES):
        some = rng.choice(texts, WORDS_AN_ESPEAK_VOICE, replace=False).tolist()
        clips = simulated_sound.speak_each(some * 4, rng)
        for at, text in enumerate(some):
            spoken[text][f"espeak {number}"] = [_trimmed(c) for c in clips[at :: len(some)]]
    voices = [(name, partial(_flite, name), 2) for name in FLITE]
    for name, speak, count in voices + [(name, _piper(name), 4) for name in PIPER]:
        for text in texts:
            endings = rng.choice(list("..?!,"), count)
            spoken[text][name] = [_trimmed(speak(text + ending, rng)) for ending in endings]
    return dict(spoken)


def _texts(rng):
    """Common short words, from Whisper's vocabulary. Phrases come in pairs that share words."""
    from transformers import WhisperTokenizer

    numbers = WhisperTokenizer.from_pretrained("openai/whisper-tiny").get_vocab()
    tokens = sorted(numbers, key=numbers.get)
    words = [token[1:] for token in tokens if re.fullmatch("Ġ[a-z]{3,7}", token)]
    dictionary = {token[1:].lower() for token in tokens if re.fullmatch("Ġ[A-Z][a-z]+", token)}
    words = [w for w in words[:2500] if w in dictionary and w not in simulated_sound.DIGITS.split()]
    texts = rng.choice(words, WORDS, replace=False).tolist()
    for _ in range(PHRASES // 2):
        phrase = rng.choice(texts[:WORDS], rng.integers(2, 5)).tolist()
        texts.append(" ".join(phrase))
        phrase[rng.choice([0, -1])] = rng.choice(texts[:WORDS])
        texts.append(" ".join(phrase))
    return texts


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


def _trimmed(sound):
    loud = np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 60)
    return sound[loud[0] : loud[-1]].astype(np.float32)
