"""The moments that a far larger network makes of clean speech, for a small one to learn."""

import numpy as np
import torch
from torch.nn import functional

from teachbox.core.arrays import SAMPLE_RATE
from tools.kit.simulated_sound import at_level, noise

HUB = {
    "pretrained_model_name_or_path": "openai/whisper-small",
    "revision": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
STEP = SAMPLE_RATE // 50  # samples from one moment to the next
MARGIN = 5  # moments, before and after each sound
_AT_ONCE = 500  # moments; it hears worse in short stretches, and is slow on long ones


@torch.no_grad()
def encoded(sounds):
    """The last layer for each sound and its margins, as [moment, channel]."""
    from transformers import WhisperFeatureExtractor, WhisperModel

    encoder = WhisperModel.from_pretrained(**HUB).encoder.bfloat16()
    front_end, rng = WhisperFeatureExtractor.from_pretrained(**HUB), np.random.default_rng(0)
    order, found = rng.permutation(len(sounds)), [None] * len(sounds)
    counts = np.array([len(sounds[number]) // STEP + 1 + 2 * MARGIN for number in order])
    breaks = np.flatnonzero(np.diff(counts.cumsum() // _AT_ONCE)) + 1
    for numbers, lengths in zip(np.split(order, breaks), np.split(counts, breaks), strict=True):
        ends = lengths.cumsum()
        # Few distinct lengths, as each needs kernels of its own.
        joined = noise(-(-int(ends[-1]) // 50) * 50 * STEP, -75, rng)
        for number, start in zip(numbers, (ends - lengths + MARGIN) * STEP, strict=True):
            joined[start:][: len(sounds[number])] += at_level(sounds[number], -24)
        mel = front_end(joined, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt")
        tokens = functional.gelu(encoder.conv1(mel.input_features.bfloat16()))
        tokens = functional.gelu(encoder.conv2(tokens)).transpose(1, 2)
        tokens = tokens + encoder.embed_positions.weight[: tokens.shape[1]]
        for layer in encoder.layers:
            tokens = layer(tokens, None)
        pieces = np.split(encoder.layer_norm(tokens[0]).half().numpy(), ends)
        for number, piece in zip(numbers, pieces, strict=False):
            found[number] = piece
    return found
