"""Turn the published VGGish weights into the int8 file of the models vggish and vggish-10s.

    python -m tools.convert_vggish vggish_model.ckpt vggish_pca_params.npz SOUNDS... -o FOLDER

Google's checkpoint needs `tensorflow` to read it; torchvggish's .pth port of it needs `torch`.
The graph holds everything from the waveform to the bytes after PCA, one row for each 0.96 s.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.errors import ModelError, TeachboxError
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import read_manifest
from tools.models.int8 import quantize_onnx, sample_inputs

FRAME, HOP, FFT = 400, 160, 512  # samples
BANDS, LOWEST_HERTZ, HIGHEST_HERTZ = 64, 125, 7500
LOG_OFFSET = 0.01
PATCH_FRAMES = 96
PCA_LIMIT = 2.0

# Each layer's name in Google's checkpoint and in torchvggish.
LAYERS = {
    "conv1": "features.0",
    "conv2": "features.3",
    "conv3/conv3_1": "features.6",
    "conv3/conv3_2": "features.8",
    "conv4/conv4_1": "features.11",
    "conv4/conv4_2": "features.13",
    "fc1/fc1_1": "embeddings.0",
    "fc1/fc1_2": "embeddings.2",
    "fc2": "embeddings.4",
}
POOLED = "conv1", "conv2", "conv3/conv3_2", "conv4/conv4_2"


def read_layers(path):
    """Each layer's weights and biases. Kernels are [out, in, time, band], matrices [in, out]."""
    if path.suffix == ".pth":
        import torch

        state = torch.load(path, map_location="cpu", weights_only=True)
        pairs = [[state[f"{n}.{p}"].numpy() for p in ("weight", "bias")] for n in LAYERS.values()]
        pairs = [(weights.T if weights.ndim == 2 else weights, biases) for weights, biases in pairs]
    else:
        import tensorflow

        read = tensorflow.train.load_checkpoint(str(path)).get_tensor
        pairs = [[read(f"vggish/{n}/{p}") for p in ("weights", "biases")] for n in LAYERS]
        pairs = [(w.transpose(3, 2, 0, 1) if w.ndim == 4 else w, biases) for w, biases in pairs]
    return dict(zip(LAYERS, pairs, strict=True))


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def add(self, operator, *inputs, name=None, **attributes):
        """Append a node, whose inputs are tensors' names or constant arrays; name its output."""
        name = name or f"{operator.lower()}{len(self.nodes)}"
        inputs = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def _constant(self, values):
        array = np.asarray(values)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64, copy=False)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def mel_matrix():
    """[bins, bands]: triangles of height 1 that are linear in mel."""

    def mel(hertz):
        return 1127 * np.log1p(hertz / 700)

    bins = mel(np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE))
    peaks, step = np.linspace(mel(LOWEST_HERTZ), mel(HIGHEST_HERTZ), BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(bins[:, None] - peaks[1:-1]) / step)


def add_front_end(graph, waveform):
    """The Fourier transform is a convolution with windowed waves, which any runtime does well."""
    hann = np.hanning(FRAME + 1)[:-1]  # periodic
    waves = np.fft.rfft(np.diag(hann), FFT).T[:, None, :]
    parts = [graph.add("Conv", waveform, part, strides=[HOP]) for part in (waves.real, waves.imag)]
    power = graph.add("Add", *(graph.add("Mul", part, part) for part in parts))
    magnitude = graph.add("Transpose", graph.add("Sqrt", power), perm=[0, 2, 1])
    mel = graph.add("MatMul", magnitude, mel_matrix())
    log_mel = graph.add("Log", graph.add("Add", mel, LOG_OFFSET))
    return graph.add("Reshape", log_mel, [-1, 1, PATCH_FRAMES, BANDS], name="log_mel")


def add_hidden_layers(graph, x, layers):
    for name, (weights, biases) in layers.items():
        if name.startswith("conv"):
            x = graph.add("Relu", graph.add("Conv", x, weights, biases, pads=[1, 1, 1, 1]))
        if name in POOLED:
            x = graph.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = graph.add("Transpose", x, perm=[0, 2, 3, 1])  # TensorFlow flattens with channels last
    x = graph.add("Reshape", x, [0, -1])
    for name in "fc1/fc1_1", "fc1/fc1_2":
        x = graph.add("Relu", graph.add("Gemm", x, *layers[name]))
    return x


def add_postprocessing(graph, embedding, pca):
    centred = graph.add("Sub", embedding, pca["pca_means"].ravel())
    whitened = graph.add("MatMul", centred, pca["pca_eigen_vectors"].T)
    shifted = graph.add("Add", graph.add("Clip", whitened, -PCA_LIMIT, PCA_LIMIT), PCA_LIMIT)
    return graph.add("Floor", graph.add("Mul", shifted, 255 / (2 * PCA_LIMIT)), name="bytes")


def float_network(layers, pca):
    """The whole model, and the names of the nodes that are worth running in int8."""
    graph = Graph()
    log_mel = add_front_end(graph, "waveform")
    first_hidden = len(graph.nodes)
    hidden = add_hidden_layers(graph, log_mel, layers)
    heavy = [node.name for node in graph.nodes[first_hidden:]]
    # The last layer stays in floats, since whitening would magnify its rounding.
    embedding = graph.add("Gemm", hidden, *layers["fc2"], name="embedding")
    output = add_postprocessing(graph, embedding, pca)

    floats = onnx.TensorProto.FLOAT
    inputs = [helper.make_tensor_value_info("waveform", floats, [1, 1, "samples"])]
    outputs = [helper.make_tensor_value_info(output, floats, ["patches", 128])]
    whole = helper.make_graph(graph.nodes, "vggish", inputs, outputs, graph.constants)
    return helper.make_model_gen_version(whole, opset_imports=[helper.make_opsetid("", 17)]), heavy


def convert(weights, pca, sounds, folder):
    manifest = read_manifest(named_models()["vggish"])
    target = folder / manifest.weights.file
    if target.exists():
        raise ModelError(f"{target} exists and a store may depend on it, so move it away first.")
    inputs = [window.reshape(1, 1, -1) for window in sample_inputs(manifest.input, sounds)]
    model, heavy = float_network(read_layers(weights), np.load(pca))
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(quantize_onnx(model, inputs, only=heavy), target)
    return target


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("weights", type=Path, help="vggish_model.ckpt, or torchvggish's .pth")
    parser.add_argument("pca", type=Path, help="vggish_pca_params.npz")
    parser.add_argument("sounds", type=Path, nargs="+", help="varied clips to calibrate on")
    parser.add_argument("-o", "--output", type=Path, default=Path(), metavar="FOLDER")
    arguments = parser.parse_args()
    try:
        target = convert(arguments.weights, arguments.pca, arguments.sounds, arguments.output)
    except (TeachboxError, OSError, ImportError) as error:
        sys.exit(str(error))
    print(f"Wrote {target}. Let TEACHBOX_MODELS name its folder.")


if __name__ == "__main__":
    main()
