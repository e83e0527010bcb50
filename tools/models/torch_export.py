"""From a torch network to ONNX, and how far its int8 form strays."""

import io

import numpy as np
import onnx
import torch

from teachbox.core.arrays import unit_length
from teachbox.extractors.network import open_inference
from teachbox.extractors.taps import Tap

_OPSET = 20  # the first with Gelu


def to_onnx(network, example, outputs):
    file = io.BytesIO()
    names = {"input_names": ["picture"], "output_names": list(outputs)}
    given = (torch.from_numpy(example),)
    torch.onnx.export(network.eval(), given, file, opset_version=_OPSET, dynamo=False, **names)
    return onnx.load_from_string(file.getvalue())


def cosine_to_float(floats, content, inputs):
    """For each output, the mean over the inputs and along all but its last axis."""
    taps = [Tap(output=number) for number in range(len(floats.graph.output))]
    runs = [open_inference(c, taps, inputs[0]) for c in (floats.SerializeToString(), content)]
    cosines = [
        [(unit_length(a) * unit_length(b)).sum(-1).mean() for a, b in zip(*outputs, strict=True)]
        for outputs in ([run(given) for run in runs] for given in inputs)
    ]
    return np.mean(cosines, axis=0, dtype=np.float64)
