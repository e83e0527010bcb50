"""Gives the SqueezeNet authors' float weights the interface of the ONNX Model Zoo's files.

The result runs under the `squeezenet` manifest, wherever the zoo's own file can't be had.
"""

import hashlib
import tomllib

import onnx
import tomli_w
from onnx import helper

from teachbox.core.region import WHOLE_FRAME
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import read_manifest
from teachbox.media.images import crop_and_resize, load_picture
from tools.models.int8 import quantize_onnx


def float_network(caffe_onnx):
    """`data_0` [1,3,224,224] in, and a Softmax of the pooled last convolution out."""
    model = onnx.load(caffe_onnx)
    graph = model.graph
    graph.node[0].input[0] = "data_0"
    graph.node.pop()  # Flatten
    graph.node.append(helper.make_node("Softmax", graph.node[-1].output, ["softmaxout_1"], axis=1))
    floats = onnx.TensorProto.FLOAT
    graph.input[0].CopyFrom(helper.make_tensor_value_info("data_0", floats, [1, 3, 224, 224]))
    graph.output[0].CopyFrom(helper.make_tensor_value_info("softmaxout_1", floats, [1, 1000, 1, 1]))
    del graph.value_info[:]
    for node in graph.node:
        node.name = node.output[0]
    return model


def int8_network(caffe_onnx, photos):
    """Ends, as the zoo's does, in QLinearGlobalAveragePool, DequantizeLinear and Softmax."""
    feed = read_manifest(named_models()["squeezenet"]).input
    inputs = (
        feed.prepare(crop_and_resize(load_picture(photo), WHOLE_FRAME, feed.size))
        for photo in photos
    )
    model = float_network(caffe_onnx)
    return quantize_onnx(model, inputs, only=[node.name for node in model.graph.node[:-1]])


def write_manifest(path, content, **weights):
    """Write the `squeezenet` manifest with other weights."""
    manifest = tomllib.loads(named_models()["squeezenet"].read_text())
    manifest["weights"] = {"sha256": hashlib.sha256(content).hexdigest(), **weights}
    path.write_text(tomli_w.dumps(manifest))
