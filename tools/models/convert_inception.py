"""Make the weights of the model `inception` from timm's, and compare them with the float network.

    pip install . torch onnx huggingface-hub safetensors
    python -m tools.models.convert_inception PHOTOS --output inception-int8.onnx

Any varied photos will do to calibrate it. Stores are tied to the very bytes of the file, so keep
it, and copy it to devices that sync.
"""

import argparse
from copy import deepcopy
from functools import reduce
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import read_manifest
from tools.models.int8 import quantize_onnx, sample_inputs
from tools.models.torch_export import cosine_to_float, to_onnx

_REPOSITORY, _REVISION = "timm/inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c"
_MIXED = [f"Mixed_{name}" for name in "5b 5c 5d 6a 6b 6c 6d 6e 7a 7b 7c".split()]  # noqa: SIM905
_HALVING = "Mixed_6a", "Mixed_7a"
_BRANCHES = "1x1", "5x5", "3x3", "7x7", "3x3dbl", "7x7dbl", "7x7x3"  # in the order of joining


class Inception(nn.Module):
    """Inception v3 (Szegedy et al., 2016), up to the 2,048 values before its classifier."""

    def __init__(self):
        super().__init__()
        path = hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION)
        weights = load_file(path)
        self.layers = sorted(k.removesuffix(".conv.weight") for k in weights if ".conv.w" in k)
        self.kernels, self.biases = nn.ParameterList(), nn.ParameterList()
        for name in self.layers:  # with its batch normalisation folded in
            parts = "weight", "bias", "running_mean", "running_var"
            scale, shift, mean, variance = (weights[f"{name}.bn.{part}"] for part in parts)
            gain = scale / (variance + 1e-3).sqrt()
            self.kernels.append(weights[f"{name}.conv.weight"] * gain[:, None, None, None])
            self.biases.append(shift - mean * gain)

    def forward(self, x):
        x = self._conv(x, "Conv2d_1a_3x3", stride=2, padded=False)
        x = self._conv(self._conv(x, "Conv2d_2a_3x3", padded=False), "Conv2d_2b_3x3")
        x = self._conv(functional.max_pool2d(x, 3, 2), "Conv2d_3b_1x1")
        x = functional.max_pool2d(self._conv(x, "Conv2d_4a_3x3", padded=False), 3, 2)
        return functional.adaptive_avg_pool2d(reduce(self._mixed, _MIXED, x), 1).flatten(1)

    def _conv(self, x, name, stride=1, padded=True):
        kernel, bias = (each[self.layers.index(name)] for each in (self.kernels, self.biases))
        padding = [int(side) // 2 * padded for side in kernel.shape[2:]]
        return functional.conv2d(x, kernel, bias, stride, padding).relu()

    def _mixed(self, x, block):
        """The names of the weights give each branch: layers _1, _2…, then perhaps a fork _a, _b."""
        outputs = []
        for branch in _BRANCHES:
            own = [n for n in self.layers if f"{n}_".startswith(f"{block}.branch{branch}_")]
            fork = [name for name in own if name.endswith(("a", "b"))]
            y = x
            for name in own[: len(own) - len(fork)]:
                halves = block in _HALVING and name == own[-1]
                y = self._conv(y, name, stride=1 + halves, padded=not halves)
            if own:
                outputs += [self._conv(y, name) for name in fork] or [y]
        if block in _HALVING:
            return torch.cat([*outputs, functional.max_pool2d(x, 3, 2)], 1)
        pooled = self._conv(functional.avg_pool2d(x, 3, 1, 1), f"{block}.branch_pool")
        return torch.cat([*outputs, pooled], 1)


def convert(photos, output):
    """Returns the cosine to float."""
    feed = read_manifest(named_models()["inception"]).input
    pictures = sample_inputs(feed, photos)
    floats = to_onnx(Inception(), feed.example(), ["embedding"])
    content = quantize_onnx(deepcopy(floats), pictures[::4]).SerializeToString()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(content)
    return float(cosine_to_float(floats, content, pictures[2::20])[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    print(f"Cosine to float: {convert(arguments.photos, arguments.output):.3f}")


if __name__ == "__main__":
    main()
