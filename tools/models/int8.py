"""Int8 quantization of ONNX and TFLite networks."""

import itertools
import os
import tempfile
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads

import numpy as np
import onnx
from ai_edge_litert import _pywrap_tensorflow_lite_calibration_wrapper as litert_calibration
from onnxruntime import quantization

from teachbox.core.region import WHOLE_FRAME
from teachbox.errors import InputError
from teachbox.extractors.picture import PictureInput
from teachbox.media.images import crop_and_resize, load_picture
from teachbox.media.sound import read_sound
from teachbox.media.walk import walk

MOST_FILES = 200
MOST_SECONDS = 60  # of each sound file
_WEIGHTS = {
    "weight_type": quantization.QuantType.QInt8,
    "per_channel": True,
    "reduce_range": True,  # the full range overflows the 16-bit sums of x86 without VNNI
}


def sample_inputs(feed, paths):
    """Arrays as a manifest's [input] makes them, from files spread evenly over the folders."""
    is_picture = isinstance(feed, PictureInput)
    files = list(walk(paths, "picture" if is_picture else "sound"))
    if not files:
        raise InputError(f"There is nothing to calibrate on in {', '.join(map(str, paths))}.")
    read = _picture if is_picture else _loudest_window
    return [feed.prepare(read(feed, file)) for file in files[:: -(-len(files) // MOST_FILES)]]


def _picture(feed, file):
    return crop_and_resize(load_picture(file, size=feed.size), WHOLE_FRAME, feed.size)


def _loudest_window(feed, file):
    silence = np.zeros(feed.window, np.float32)
    sound = np.concatenate([*itertools.islice(read_sound(file), MOST_SECONDS), silence])
    windows = sound[: len(sound) // feed.window * feed.window].reshape(-1, feed.window)
    return windows[windows.std(axis=1).argmax()]


def quantize_onnx(model, inputs, *, only=None):
    """The model in int8, calibrated on the input arrays; `only` names the nodes to convert."""
    constants = {tensor.name for tensor in model.graph.initializer}
    (name,) = (value.name for value in model.graph.input if value.name not in constants)
    feeds = ({name: array} for array in inputs)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "int8.onnx")
        quantization.quantize_static(
            model,
            result,
            Reader(),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=only,
            **_WEIGHTS,
        )
        return onnx.load(result)


def quantize_products(model):
    """Its matrix products in int8, with each input scaled as it comes, as suits a transformer."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "int8.onnx")
        quantization.quantize_dynamic(model, result, ["MatMul"], **_WEIGHTS)
        return onnx.load(result)


def quantize_tflite(content, inputs):
    """The file in int8 between a float input and float outputs.

    This is the quantizer behind TensorFlow's converter. `ai-edge-quantizer` would hold LiteRT
    at one version, and it takes only files that have a signature.
    """
    calibrator = litert_calibration.CalibrationWrapper(content, [], [])
    calibrator.Prepare([list(inputs[0].shape)])
    for array in inputs:
        calibrator.FeedTensor([array])
    floats, values, biases = (np.dtype(kind).num for kind in (np.float32, np.int8, np.int32))
    keep_unsupported_as_float, per_tensor = True, False
    return calibrator.QuantizeModel(
        floats, floats, keep_unsupported_as_float, values, biases, per_tensor, per_tensor
    )
