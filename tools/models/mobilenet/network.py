"""MobileNetV4 Conv Small from timm's weights, arranged so that it loses little as int8."""

from itertools import pairwise

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
GREY = 114  # taken from the input's bytes, so that zero padding is about the mean colour
_MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None] * 255
_STD = torch.tensor([0.229, 0.224, 0.225])[:, None, None] * 255
_BLOCKS = (2, 2, 6, 6, 1)  # in each stage
_PARTS = {"dw_start": False, "pw_exp": True, "dw_mid": True, "pw_proj": False}  # with a ReLU?


def hub_weights() -> dict[str, Tensor]:
    return load_file(hf_hub_download(_REPOSITORY, "model.safetensors", revision=_REVISION))


class Layer(nn.Module):
    """A convolution with its batch normalisation folded in."""

    def __init__(self, weights: dict[str, Tensor], conv: str, norm: str, stride: int, relu: bool):
        super().__init__()
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        outputs, inputs, size, _ = weights[f"{conv}.weight"].shape
        groups = outputs if inputs == 1 else 1
        self.conv = nn.Conv2d(inputs * groups, outputs, size, stride, size // 2, groups=groups)
        self.conv.weight.data = weights[f"{conv}.weight"] * gain[:, None, None, None]
        self.conv.bias.data = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x).relu() if self.relu else self.conv(x)


class Block(nn.Sequential):
    residual = False

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x) if self.residual else super().forward(x)


class Trunk(nn.Module):
    """Gives the 1,280 values before the classifier, and two 14 × 14 maps from half way."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.stem = Block(Layer(weights, "conv_stem", "bn1", 2, relu=True))
        first = self.stem[0].conv
        first.weight.data /= _STD
        first.bias.data += (first.weight.data * (GREY - _MEAN)).sum((1, 2, 3))
        self.stages = nn.ModuleList(
            nn.Sequential(*(_block(weights, stage, n) for n in range(count)))
            for stage, count in enumerate(_BLOCKS)
        )
        self.head = Block(Layer(weights, "conv_head", "norm_head", 1, relu=True))
        self.halve, self.pool = _average(64, 2), _average(960, 7)

    def forward(self, picture: Tensor) -> dict[str, Tensor]:
        maps = [self.stem(picture.permute(0, 3, 1, 2))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return {
            "head": self.head(self.pool(maps[-1])).flatten(1),
            "early": self.halve(maps[2]).permute(0, 2, 3, 1),
            "middle": maps[3].permute(0, 2, 3, 1),
        }

    @torch.no_grad()
    def balance(self, pictures: Tensor) -> None:
        """Even out each tensor's channels, which share one int8 scale. No output changes."""
        peaks = {}

        def note(module: nn.Module, _: object, output: Tensor) -> None:
            peaks[module] = output.abs().amax((2, 3)).quantile(0.9, dim=0)

        self._watch(pictures, Layer | Block, note)
        blocks = [self.stem, *(block for stage in self.stages for block in stage), self.head]
        run = []  # the blocks that add to one tensor
        for block, following in pairwise(blocks):
            for layer, after in pairwise(block):
                _rescale([layer], [after], peaks[layer])
            run.append(block)
            if not following.residual:
                readers = [reader[0] for reader in (*run[1:], following)]
                peak = torch.stack([peaks[writer] for writer in run]).amax(0)
                _rescale([writer[-1] for writer in run], readers, peak)
                run = []

    @torch.no_grad()
    def round_weights(self, pictures: Tensor) -> None:
        """Round them as the quantizer will, and let each bias cancel the mean error."""

        def round_layer(layer: nn.Module, inputs: tuple[Tensor], _: Tensor) -> Tensor:
            conv = layer.conv
            exact = conv(*inputs).mean((0, 2, 3))
            step = conv.weight.abs().amax((1, 2, 3), keepdim=True) / 127
            conv.weight.copy_((conv.weight / step).round() * step)
            conv.bias += exact - conv(*inputs).mean((0, 2, 3))
            return layer.forward(*inputs)

        self._watch(pictures, Layer, round_layer)

    def _watch(self, pictures: Tensor, kind, hook) -> None:
        hooks = [m.register_forward_hook(hook) for m in self.modules() if isinstance(m, kind)]
        self(pictures)
        for handle in hooks:
            handle.remove()


def _block(weights: dict[str, Tensor], stage: int, number: int) -> Block:
    name = f"blocks.{stage}.{number}"
    stride = 2 if number == 0 and stage < 4 else 1
    if f"{name}.conv.weight" in weights:
        return Block(Layer(weights, f"{name}.conv", f"{name}.bn1", stride, relu=True))
    block = Block()
    block.residual = number > 0
    for part, relu in _PARTS.items():
        if f"{name}.{part}.conv.weight" in weights:
            step = stride if part == "dw_mid" else 1
            block.append(Layer(weights, f"{name}.{part}.conv", f"{name}.{part}.bn", step, relu))
    return block


def _average(channels: int, size: int) -> nn.Conv2d:
    """Pooling as a convolution, because XNNPACK does not take int8 average pooling."""
    conv = nn.Conv2d(channels, channels, size, size, groups=channels)
    conv.weight.data.fill_(1 / size**2)
    conv.bias.data.zero_()
    return conv


def _rescale(writers: list[Layer], readers: list[Layer], peaks: Tensor) -> None:
    """Move half of the unevenness into the weights; all of it would spoil their rounding."""
    scale = peaks.clamp(min=peaks.median() / 2).sqrt()
    for layer in writers:
        layer.conv.weight /= scale[:, None, None, None]
        layer.conv.bias /= scale
    for layer in readers:
        depthwise = layer.conv.groups > 1
        layer.conv.weight *= scale[:, None, None, None] if depthwise else scale[:, None, None]
