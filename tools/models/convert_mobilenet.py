"""Make models/mobilenet.tflite from timm's weights, and compare it with the float network.

    pip install . litert-torch ai-edge-quantizer huggingface-hub safetensors
    python -m tools.models.convert_mobilenet DATA/images

Every second photo of flowers and rubbish calibrates it and trains its `cells` tap; the other sets
only check it. Stores are tied to the very bytes of the file, so a new one makes a new model.
"""

import argparse
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import litert_torch
import numpy as np
import torch
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import calibrator, quantizer, recipe, recipe_manager
from ai_edge_quantizer.utils import qsv_utils
from PIL import Image

from teachbox.core.arrays import Picture
from tools.models.mobilenet import cells
from tools.models.mobilenet.network import GREY, Trunk, hub_weights

CALIBRATION_SETS = ("flowers", "rubbish")


class Mobilenet(torch.nn.Module):
    def __init__(self, trunk: Trunk, branch: cells.Cells) -> None:
        super().__init__()
        self.trunk, self.branch = trunk, branch

    def forward(self, picture: torch.Tensor) -> dict[str, torch.Tensor]:
        maps = self.trunk(picture)
        return {"head": maps["head"], "cells": self.branch(maps["early"], maps["middle"])}


def read_photos(folder: Path, step: int) -> list[Picture]:
    return [
        np.asarray(Image.open(path).convert("RGB").resize((cells.SIDE,) * 2, Image.BILINEAR))
        for path in sorted(folder.glob("*/*"))[::step]
    ]


def as_input(pictures: Sequence[Picture]) -> torch.Tensor:
    return torch.tensor(np.stack(pictures)).float() - GREY


def to_int8(network: torch.nn.Module, pictures: torch.Tensor) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/float.tflite"
        litert_torch.convert(network.eval(), sample_kwargs={"picture": pictures[:1]}).export(path)
        recipes = recipe_manager.RecipeManager()
        recipes.load_quantization_recipe(recipe.static_wi8_ai8())
        # The default averages each picture's extremes, which clips the very values that tell most.
        ranges = calibrator.Calibrator(path, 1, qsv_update_func=qsv_utils.min_max_update)
        samples = [{"picture": picture[None]} for picture in pictures.numpy()]
        ranges.calibrate({"serving_default": samples}, recipes)
        result = quantizer.Quantizer(path, recipe.static_wi8_ai8()).quantize(
            ranges.get_model_qsvs()
        )
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(result.quantized_model))
    take_bytes(model)
    for output in model.signatureDefs[0].outputs:
        model.subgraphs[0].tensors[output.tensorIndex].name = output.name
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def take_bytes(model: schema.ModelT) -> None:
    """Let a uint8 picture go in as it is. XNNPACK turns it to int8 only by way of floats."""
    graph = model.subgraphs[0]
    for name, kind, builtin in (
        (b"floats", schema.TensorType.FLOAT32, schema.BuiltinOperator.QUANTIZE),
        (b"picture", schema.TensorType.UINT8, schema.BuiltinOperator.DEQUANTIZE),
    ):
        tensor, code, operator = schema.TensorT(), schema.OperatorCodeT(), schema.OperatorT()
        tensor.name, tensor.type, tensor.shape = name, kind, graph.tensors[graph.inputs[0]].shape
        code.builtinCode = code.deprecatedBuiltinCode = builtin
        operator.opcodeIndex = len(model.operatorCodes)
        operator.inputs, operator.outputs = [len(graph.tensors)], list(graph.inputs)
        model.operatorCodes.append(code)
        graph.tensors.append(tensor)
        graph.operators.insert(0, operator)
        graph.inputs = operator.inputs
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale, tensor.quantization.zeroPoint = [1.0], [GREY]
    model.signatureDefs[0].inputs[0].tensorIndex = graph.inputs[0]


def runner(model: bytes) -> Callable[[Picture], dict[str, np.ndarray]]:
    interpreter = Interpreter(model_content=model, num_threads=1)
    run = interpreter.get_signature_runner()
    scales = {name: out["quantization"] for name, out in run.get_output_details().items()}
    return lambda picture: {
        name: (values[0].astype(np.float32) - scales[name][1]) * scales[name][0]
        for name, values in run(picture=picture[None]).items()
    }


def check_delegation(model: bytes) -> None:
    interpreter = Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    parts = [op for op in interpreter._get_ops_details() if op["op_name"] == "DELEGATE"]
    ends = {
        end["index"] for end in interpreter.get_input_details() + interpreter.get_output_details()
    }
    if len(parts) != 1 or not ends <= {*parts[0]["inputs"], *parts[0]["outputs"]}:
        raise SystemExit("XNNPACK does not run the whole graph.")


def compare(exact: Trunk, model: bytes, folder: Path) -> str:
    """The cosine between float and int8 heads, and leave-one-out 1-NN accuracy with each."""
    photos = read_photos(folder, 2)
    labels = np.array([path.parent.name for path in sorted(folder.glob("*/*"))[::2]])
    with torch.no_grad():
        floats = np.stack([exact(as_input([photo]))["head"][0] for photo in photos])
    quantized = np.stack([outputs["head"] for outputs in map(runner(model), photos)])
    units = [heads / np.linalg.norm(heads, axis=1, keepdims=True) for heads in (floats, quantized)]
    right = [labels[(u @ u.T - np.eye(len(u))).argmax(axis=1)] == labels for u in units]
    cosine = (units[0] * units[1]).sum(axis=1).mean()
    return f"cosine {cosine:.3f}, float {right[0].mean():.1%}, int8 {right[1].mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("images", type=Path, help="a folder of photo sets")
    parser.add_argument("--output", type=Path, default=Path("models/mobilenet.tflite"))
    arguments = parser.parse_args()

    weights = hub_weights()
    photos = [p for name in CALIBRATION_SETS for p in read_photos(arguments.images / name, 2)]
    random = np.random.default_rng(0)
    plain = photos[::12]
    varied = [
        cells.filmed(cells.crop(photos, random, (cells.SIDE,) * 2, 0.1), random) for _ in plain
    ]
    pictures = as_input(plain + varied)

    trunk = Trunk(weights)
    trunk.balance(pictures)
    trunk.round_weights(pictures)
    branch = cells.train(photos, runner(to_int8(trunk, pictures)))
    model = to_int8(Mobilenet(trunk, branch), pictures)
    arguments.output.write_bytes(model)
    check_delegation(model)

    print(f"{arguments.output}: {len(model):,} bytes, SHA-256 {hashlib.sha256(model).hexdigest()}")
    for folder in sorted(path for path in arguments.images.iterdir() if path.is_dir()):
        print(f"{folder.name}: {compare(Trunk(weights), model, folder)}")


if __name__ == "__main__":
    main()
