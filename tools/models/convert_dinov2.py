"""Make models/dinov2.onnx from the authors' weights, and compare it with the float network.

    pip install . torch onnx huggingface-hub safetensors
    python -m tools.models.convert_dinov2 DATA/data/images/flowers --output new.onnx

Weights are int8 with a scale for each channel, and activations are quantized as they come. The
photos only show which channels run high. Stores are tied to the very bytes of the file, so a new
one makes a new model.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from teachbox.extractors.picture import PictureInput
from tools.models.int8 import quantize_products, sample_inputs
from tools.models.torch_export import cosine_to_float, to_onnx

_REPOSITORY, _REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_MEAN = torch.tensor([0.485, 0.456, 0.406]) * 255
_STD = torch.tensor([0.229, 0.224, 0.225]) * 255
_WIDTH, _HEADS, _LAYERS, _PATCH, _GRID = 384, 6, 12, 14, 16
_MIDDLE = 9  # the layer whose patches suit flaws
INPUT = PictureInput(size=(_GRID * _PATCH,) * 2)
OUTPUTS = "token", "middle", "last"


def _linear(weight, bias):
    layer = nn.Linear(*weight.shape[::-1])
    layer.weight.data, layer.bias.data = weight.clone(), bias.clone()
    return layer


def _norm(weight, bias):
    layer = nn.LayerNorm(_WIDTH, eps=1e-6)
    layer.weight.data, layer.bias.data = weight.clone(), bias.clone()
    return layer


class Block(nn.Module):
    """One layer of the transformer, with its constant factors folded into the weights."""

    def __init__(self, weights, number):
        super().__init__()

        def pair(name, scale=1.0):
            weight, bias = (
                weights[f"encoder.layer.{number}.{name}.{k}"] for k in ("weight", "bias")
            )
            return (weight.t() * scale).t(), bias * scale

        first, second = (weights[f"encoder.layer.{number}.layer_scale{n}.lambda1"] for n in (1, 2))
        scales = {"query": (_WIDTH / _HEADS) ** -0.5, "key": 1.0, "value": 1.0}
        parts = (pair(f"attention.attention.{name}", scale) for name, scale in scales.items())
        self.norm1, self.norm2 = _norm(*pair("norm1")), _norm(*pair("norm2"))
        self.qkv = _linear(*map(torch.cat, zip(*parts, strict=True)))
        self.mix = _linear(*pair("attention.output.dense", first))
        self.up, self.down = _linear(*pair("mlp.fc1")), _linear(*pair("mlp.fc2", second))

    def forward(self, tokens):
        heads = self.qkv(self.norm1(tokens)).view(-1, 3 * _HEADS, _WIDTH // _HEADS).transpose(0, 1)
        query, key, value = heads.split(_HEADS)
        attended = (query @ key.transpose(1, 2)).softmax(2) @ value
        tokens = tokens + self.mix(attended.transpose(0, 1).reshape(1, -1, _WIDTH))
        return tokens + self.down(functional.gelu(self.up(self.norm2(tokens))))


class Dinov2(nn.Module):
    """From a picture's bytes to the class token, and the patches of two layers as feature maps."""

    def __init__(self):
        super().__init__()
        weights = load_file(hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION))
        cut = "embeddings.patch_embeddings.projection"
        kernel = weights[f"{cut}.weight"].permute(0, 2, 3, 1) / _STD
        self.cut = _linear(
            kernel.flatten(1), weights[f"{cut}.bias"] - (kernel * _MEAN).sum((1, 2, 3))
        )
        positions = weights["embeddings.position_embeddings"]
        trained = positions[:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2)
        resized = functional.interpolate(trained, _GRID, mode="bicubic")
        self.positions = nn.Parameter(resized.flatten(2).transpose(1, 2))
        self.token = nn.Parameter(weights["embeddings.cls_token"] + positions[:, :1])
        self.blocks = nn.ModuleList(Block(weights, number) for number in range(_LAYERS))
        self.norm = _norm(weights["layernorm.weight"], weights["layernorm.bias"])

    def forward(self, picture):
        patches = picture.view(_GRID, _PATCH, _GRID, 3 * _PATCH).transpose(1, 2)
        patches = self.cut(patches.reshape(1, _GRID**2, -1).float()) + self.positions
        tokens = torch.cat([self.token, patches], 1)
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number == _MIDDLE:
                middle = self.norm(tokens)
        last = self.norm(tokens)
        return last[:, 0], *(each[:, 1:].view(1, _GRID, _GRID, _WIDTH) for each in (middle, last))

    @torch.no_grad()
    def smooth(self, pictures):
        """Move half of each channel's size into the weights (SmoothQuant: Xiao et al., 2023).

        A few channels run far higher than the others, and all share one int8 scale.
        """
        pairs = {b.norm1: b.qkv for b in self.blocks} | {b.norm2: b.up for b in self.blocks}
        peaks = dict.fromkeys(pairs, torch.zeros(_WIDTH))

        def note(norm, _, output):
            peaks[norm] = torch.maximum(peaks[norm], output.abs().amax((0, 1)))

        hooks = [norm.register_forward_hook(note) for norm in pairs]
        for picture in pictures:
            self(torch.from_numpy(picture.copy()))
        for hook in hooks:
            hook.remove()
        for norm, reader in pairs.items():
            scale = (peaks[norm] / reader.weight.abs().amax(0).clamp(min=1e-4)).sqrt()
            norm.weight /= scale
            norm.bias /= scale
            reader.weight *= scale


def float_network(network=None):
    return to_onnx(network or Dinov2(), INPUT.example(), OUTPUTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    pictures, network = sample_inputs(INPUT, arguments.photos), Dinov2()
    network.smooth(pictures[::8])
    floats = float_network(network)
    content = quantize_products(floats).SerializeToString()
    arguments.output.write_bytes(content)
    cosines = np.round(cosine_to_float(floats, content, pictures[4::8]), 3).tolist()
    print(f"{len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}")
    print(f"Cosine to float: {dict(zip(OUTPUTS, cosines, strict=True))}")


if __name__ == "__main__":
    main()
