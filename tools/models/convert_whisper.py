"""Make models/whisper.tflite from OpenAI's weights, and compare it with the float network.

    apt install espeak-ng
    pip install . transformers litert-torch ai-edge-quantizer
    python -m tools.models.convert_whisper

The file holds Whisper's front end and encoder for one second of sound, then a linear map that keeps
what tells words apart and shrinks what voices and rooms change. That map is fitted on synthetic
speech and sounds alone. Stores are tied to the very bytes of the file, so a new one is a new model,
and its checksum must go into models/whisper.toml.
"""

import argparse
import hashlib
import re
import tempfile
from pathlib import Path

import litert_torch
import numpy as np
import torch
from ai_edge_quantizer import quantizer
from ai_edge_quantizer.qtyping import TFLOperationName
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel, WhisperTokenizer

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.extractors.loading import locate
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import Network
from teachbox.extractors.taps import Tap
from tools.kit import simulated_sound

HUB = {
    "pretrained_model_name_or_path": "openai/whisper-tiny",
    "revision": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
}
FRAMES, TOKENS, HOP = 100, 50, 160
DIMENSION = 192
SHRINKAGE = 2.0  # times the mean variance, since synthetic voices vary less than real ones
WORDS, VOICES, WORDS_A_VOICE = 800, 160, 50
SOUNDS, RENDERINGS = 150, 8
BEEP_PITCHES = np.geomspace(500, 5000, 80)


class Encoder(torch.nn.Module):
    """From the waveform to the last two layers, each pooled over the time that the sound takes."""

    def __init__(self, level):
        super().__init__()
        self.whisper = WhisperModel.from_pretrained(**HUB, attn_implementation="eager").encoder
        self.loudest = 10 ** (level / 10)
        waves = torch.fft.rfft(torch.diag(torch.hann_window(400)))
        mel = WhisperFeatureExtractor.from_pretrained(**HUB).mel_filters
        self.register_buffer("fourier", torch.cat([waves.real, waves.imag], dim=1))
        self.register_buffer("mel", torch.tensor(mel, dtype=torch.float32))
        self.register_buffer(
            "running_sum", torch.ones(TOKENS, TOKENS).triu() - torch.eye(TOKENS) / 2
        )

    def log_mel(self, sound):
        hops = functional.pad(sound, (200, 120)).reshape(FRAMES + 2, HOP)
        frames = torch.cat([hops[:-2], hops[1:-1], hops[2:, : HOP // 2]], dim=1)
        real, imaginary = (frames @ self.fourier).square().chunk(2, dim=1)
        bels = ((real + imaginary) @ self.mel).clamp(min=1e-10).log() / np.log(10)
        return (torch.maximum(bels, bels.max() - 8) + 4) / 4

    def forward(self, sound):
        tokens = functional.gelu(self.whisper.conv1(self.log_mel(sound).T[None]))
        tokens = functional.gelu(self.whisper.conv2(tokens)).transpose(1, 2)
        tokens = tokens + self.whisper.embed_positions.weight[:TOKENS]
        for layer in self.whisper.layers:
            before, tokens = tokens, layer(tokens, None)
        layers = torch.cat([before[0], self.whisper.layer_norm(tokens[0])], dim=1)
        return (self.time_weights(sound) @ layers).reshape(1, -1)

    def time_weights(self, sound):
        """The mean over the sound, and its first half less its second, however fast it goes."""
        powers = sound.reshape(1, TOKENS, -1).square().mean(dim=2) / self.loudest
        decibels = (powers + 1e-10).log() * (10 / np.log(10))
        weights = ((decibels + 32) / 12).clamp(1e-4, 1)
        weights = weights / weights.sum()
        return torch.cat([weights, weights * torch.cos(np.pi * (weights @ self.running_sum))])


class Discriminant(torch.nn.Module):
    """Linear discriminant analysis."""

    def __init__(self, features, classes):
        super().__init__()
        mean, deviation = features.mean(axis=0), features.std(axis=0)
        features = ((features - mean) / deviation).astype(np.float64)
        names, classes = np.unique(classes, return_inverse=True)
        means = np.stack([features[classes == number].mean(axis=0) for number in range(len(names))])
        variances, axes = np.linalg.eigh(np.cov(features - means[classes], rowvar=False))
        whitening = axes / np.sqrt(variances + SHRINKAGE * variances.mean())
        directions = np.linalg.svd(means @ whitening, full_matrices=False)[2][:DIMENSION]
        # A rotation changes no distance, but gives each segment of the scan an equal share.
        rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSION,) * 2))[0]
        self.register_buffer("mean", torch.tensor(mean))
        self.register_buffer("deviation", torch.tensor(deviation))
        self.linear = torch.nn.Linear(len(mean), DIMENSION, bias=False)
        self.linear.weight.data = torch.tensor(rotation @ directions @ whitening.T).float()

    def forward(self, features):
        return self.linear((features - self.mean) / self.deviation)


def training_sounds(rng):
    """Names and renderings of common English words, made-up sounds and beeps."""
    numbers = WhisperTokenizer.from_pretrained(**HUB).get_vocab()
    tokens = sorted(numbers, key=numbers.get)
    words = [token[1:] for token in tokens if re.fullmatch("Ġ[a-z]{3,8}", token)][300:4300]
    words = [word for word in words if word not in simulated_sound.DIGITS.split()]
    words = rng.choice(words, WORDS, replace=False)
    for _ in range(VOICES):
        some = rng.choice(words, WORDS_A_VOICE, replace=False)
        for word, clip in zip(some, simulated_sound.speak_each(some, rng), strict=True):
            places = np.arange(0, len(clip), rng.uniform(0.9, 1.12))  # a longer or shorter throat
            yield word, np.interp(places, np.arange(len(clip)), clip)
    for seed in range(SOUNDS):
        for _ in range(RENDERINGS):
            yield str(seed), simulated_sound.made_up_sound(seed, rng)
    for pitch in BEEP_PITCHES.repeat(RENDERINGS):
        burst = simulated_sound.beeps(pitch, rng.integers(1, 5), rng.uniform(0.05, 0.3))
        yield f"{pitch} Hz", burst


def windows(model, rng):
    """Each training sound's name, and its loudest window as the network is given it."""
    for name, sound in training_sounds(rng):
        if found := simulated_sound.windows_of(simulated_sound.recorded(sound, rng), model):
            yield name, model.prepare(max(found, key=lambda window: window.power).sound)


def to_int8(network):
    """Weights are int8. Activations are scaled to int8 as they come, as they have huge outliers."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/float.tflite"
        litert_torch.convert(network.eval(), (torch.zeros(SAMPLE_RATE),)).export(path)
        recipe = quantizer.Quantizer(path)
        recipe.add_dynamic_config(".*(Linear|output).*", TFLOperationName.FULLY_CONNECTED, 8)
        recipe.add_dynamic_config(".*", TFLOperationName.CONV_2D, 8)
        return bytes(recipe.quantize().quantized_model)


def check_front_end(encoder, sound):
    """Against the published one, but for the edges, which that pads by reflection."""
    published = WhisperFeatureExtractor.from_pretrained(**HUB)(sound, sampling_rate=SAMPLE_RATE)
    ours = encoder.log_mel(torch.tensor(sound)).T
    np.testing.assert_allclose(ours[:, 2:], published.input_features[0][:, 2:FRAMES], atol=1e-3)


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("models/whisper.tflite"))
    output = parser.parse_args().output

    model = read_manifest(locate("whisper")[1]).input
    encoder = Encoder(model.level)
    check_front_end(encoder, model.example())
    encode = Network("encoder", to_int8(encoder), [Tap()], model.example())
    names, features, checks = [], [], []
    for name, window in windows(model, np.random.default_rng(0)):
        names.append(name)
        features.append(encode(window))
        if len(names) % 100 == 0:
            checks.append(window)

    exact = torch.nn.Sequential(encoder, Discriminant(np.array(features), names))
    content = to_int8(exact)
    output.write_bytes(content)
    quantized = Network("whisper", content, [Tap()], model.example())
    cosines = [
        functional.cosine_similarity(exact(torch.tensor(window)), torch.tensor(quantized(window)))
        for window in checks
    ]
    print(f"{output}: {len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}")
    print(f"Cosine to the float network: {np.mean(cosines):.3f}, at least {np.min(cosines):.3f}")


if __name__ == "__main__":
    main()
