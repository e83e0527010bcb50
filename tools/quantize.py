"""Make an int8 copy of your own float ONNX or TFLite extractor, with a manifest for it.

    python -m tools.quantize mine.toml PHOTOS_OR_SOUNDS...

This writes mine-int8.toml and its weights beside mine.toml. Calibrate on a hundred or so files
like those that the device will meet.
"""

import argparse
import hashlib
import sys
import tomllib
from pathlib import Path

import numpy as np
import onnx
import tomli_w
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from onnx import version_converter

from teachbox.errors import ModelError, TeachboxError
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import Network
from teachbox.extractors.runtimes import onnx_graph, tflite_graph
from teachbox.extractors.runtimes.base import input_shape
from teachbox.extractors.weights import read_weights
from tools.models.int8 import quantize_onnx, quantize_tflite, sample_inputs

PER_CHANNEL_OPSET = 13
ALREADY_QUANTIZED = "This network is already quantized, or does not take floats."


def int8_onnx(content, taps, inputs):
    content, names = onnx_graph.expose(content, taps)
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(content))
    constants = {tensor.name for tensor in model.graph.initializer}
    (feed,) = (value.type.tensor_type for value in model.graph.input if value.name not in constants)
    if feed.elem_type != onnx.TensorProto.FLOAT or any(
        node.op_type.endswith("QuantizeLinear") for node in model.graph.node
    ):
        raise ModelError(ALREADY_QUANTIZED)
    if min(opset.version for opset in model.opset_import if not opset.domain) < PER_CHANNEL_OPSET:
        model = version_converter.convert_version(model, PER_CHANNEL_OPSET)
    declared = [axis.dim_value or None for axis in feed.shape.dim]
    return quantize_onnx(model, shaped(inputs, declared)).SerializeToString(), names


def int8_tflite(content, taps, inputs):
    content, numbers = tflite_graph.expose(content, taps)
    interpreter = Interpreter(model_content=content)
    (feed,) = interpreter.get_input_details()
    if feed["dtype"] != np.float32 or any(
        tensor["dtype"] == np.int8 for tensor in interpreter.get_tensor_details()
    ):
        raise ModelError(ALREADY_QUANTIZED)
    declared = [None if length < 0 else length for length in feed["shape_signature"]]
    return quantize_tflite(without_leftovers(content), shaped(inputs, declared)), numbers


def without_leftovers(content):
    """Drop what served only the layers after the last tap: the quantizer refuses or copies it."""
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    model.signatureDefs, model.metadata = [], []
    operators = [operator for graph in model.subgraphs for operator in graph.operators]
    used = sorted({operator.opcodeIndex for operator in operators})
    model.operatorCodes = [model.operatorCodes[index] for index in used]
    for operator in operators:
        operator.opcodeIndex = used.index(operator.opcodeIndex)
    needed = {
        graph.tensors[number].buffer
        for graph in model.subgraphs
        for operator in graph.operators
        for number in operator.inputs
    }
    for index in set(range(len(model.buffers))) - needed:
        model.buffers[index].data = None
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def shaped(inputs, declared):
    shape = input_shape(declared, inputs[0].shape)
    return [np.ascontiguousarray(array, np.float32).reshape(shape) for array in inputs]


def quantize(path, calibration):
    """Returns the new manifest's path, and each input's cosine between old and new vectors."""
    target = path.with_stem(f"{path.stem}-int8")
    manifest = read_manifest(path)
    content, _ = read_weights(manifest, path.parent)
    example = manifest.input.example()
    original = Network(str(path), content, manifest.taps, example)
    is_tflite = tflite_graph.is_tflite(content)
    weights = target.with_suffix(".tflite" if is_tflite else ".onnx")
    for file in target, weights:
        if file.exists():
            raise ModelError(f"{file} exists and a store may depend on it, so move it away first.")

    inputs = sample_inputs(manifest.input, calibration)
    content, tapped = (int8_tflite if is_tflite else int8_onnx)(content, manifest.taps, inputs)

    # The tapped tensors are now the graph's outputs, in sorted order.
    table = tomllib.loads(path.read_text("utf-8-sig"))
    table["weights"] = {"file": weights.name, "sha256": hashlib.sha256(content).hexdigest()}
    table["taps"] = [
        {"output": sorted(set(tapped)).index(tensor)}
        | {key: value for key, value in tap.items() if key not in ("output", "tensor", "input_of")}
        for tap, tensor in zip(table.get("taps", [{}]), tapped, strict=True)
    ]
    weights.write_bytes(content)
    target.write_text(tomli_w.dumps(table), "utf-8")

    quantized = Network(str(target), content, read_manifest(target).taps, example)
    return target, [cosine(original(array), quantized(array)) for array in inputs]


def cosine(a, b):
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("calibration", type=Path, nargs="+", help="files or folders")
    arguments = parser.parse_args()
    try:
        target, cosines = quantize(arguments.manifest, arguments.calibration)
    except TeachboxError as error:
        sys.exit(str(error))
    print(
        f"Wrote {target}. On the {len(cosines)} calibration files, the cosine between its vectors "
        f"and the float ones is {np.mean(cosines):.4f} on average and {min(cosines):.4f} at worst."
    )


if __name__ == "__main__":
    main()
