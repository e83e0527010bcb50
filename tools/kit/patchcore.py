"""PatchCore (Roth et al., 2022) on timm's ResNet-18, with FAISS: the peer for finding flaws."""

from functools import cache

import faiss
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

_MEAN, _STD = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
_CORESET = 0.1  # of the good patches, as in the paper


@cache
def _weights():
    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def _conv(x, name, norm, stride=1):
    weights = _weights()
    kernel = weights[f"{name}.weight"]
    x = functional.conv2d(x, kernel, stride=stride, padding=kernel.shape[2] // 2)
    parts = "running_mean", "running_var", "weight", "bias"
    return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))


def _layer(x, number):
    for block, stride in (f"layer{number}.0", min(number, 2)), (f"layer{number}.1", 1):
        y = _conv(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        if stride > 1:
            x = _conv(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + _conv(y, f"{block}.conv2", f"{block}.bn2")).relu()
    return x


@torch.no_grad()
def _patches(picture):
    """Layers 2 and 3, each averaged over 3 × 3 places: 784 patches of 384 values."""
    resized = Image.fromarray(picture).resize((224, 224), Image.Resampling.BILINEAR)
    x = torch.from_numpy((np.float32(resized) - _MEAN) / _STD).permute(2, 0, 1)[None]
    x = functional.max_pool2d(_conv(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    second = _layer(_layer(x, 1), 2)
    maps = (functional.avg_pool2d(each, 3, 1, 1) for each in (second, _layer(second, 3)))
    joined = torch.cat([functional.interpolate(each, 28, mode="bilinear") for each in maps], 1)
    return joined[0].flatten(1).T.contiguous().numpy()


def _coreset(patches):
    """Greedy k-centre, on a random projection."""
    points = patches @ np.random.default_rng(0).normal(size=(patches.shape[1], 128)).astype("f")
    squares, chosen = (points**2).sum(axis=1), [0]
    nearest = np.full(len(points), np.inf)
    while len(chosen) < _CORESET * len(points):
        last = chosen[-1]
        np.minimum(nearest, squares - 2 * (points @ points[last]) + squares[last], out=nearest)
        chosen.append(nearest.argmax())
    return patches[chosen]


class PatchCore:
    def __init__(self, good_pictures):
        bank = _coreset(np.concatenate(list(map(_patches, good_pictures))))
        self._index = faiss.IndexFlatL2(bank.shape[1])
        self._index.add(bank)

    def score(self, picture):
        return float(self._index.search(_patches(picture), 1)[0].max())
