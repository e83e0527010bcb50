"""The default network as float ONNX, which the benchmarks' usual recipe runs.

pip install torch onnx huggingface-hub safetensors
python -m tools.models.export_float_mobilenet float.onnx
"""

import sys

import torch

from tools.models.mobilenet.network import Trunk, hub_weights


class Head(torch.nn.Module):
    def __init__(self, trunk):
        super().__init__()
        self.trunk = trunk
        trunk.pool = torch.nn.AdaptiveAvgPool2d(1)  # as published

    def forward(self, picture):
        return self.trunk(picture)["head"]


if __name__ == "__main__":
    network, picture = Head(Trunk(hub_weights())).eval(), torch.zeros(1, 224, 224, 3)
    torch.onnx.export(network, (picture,), sys.argv[1], input_names=["picture"], dynamo=False)
