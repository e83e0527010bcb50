import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from teachbox.errors import InputError, ModelError
from teachbox.extractors import load
from teachbox.extractors.network import Network
from teachbox.extractors.runtimes import litert, onnx_graph, tflite_graph
from teachbox.extractors.runtimes.base import input_shape
from teachbox.extractors.taps import Tap
from tests.extractors.networks import (
    features,
    picture,
    softmax,
    tiny_onnx,
    tiny_tflite,
    write_model,
)

ONNX, TFLITE = tiny_onnx(), tiny_tflite()
both = pytest.mark.parametrize("content", [ONNX, TFLITE], ids=["onnx", "tflite"])


def assert_close(got, wanted):
    assert got.dtype == np.float32
    assert_allclose(got, wanted, rtol=1e-4, atol=1e-6)


@both
def test_default_tap_is_the_first_output(tmp_path, content):
    extractor = load(write_model(tmp_path, content))
    assert (extractor.size, extractor.identity.medium) == ((6, 5), "picture")
    assert_close(extractor.embed(picture()), softmax(features(picture()).mean((0, 1))))


@both
def test_inner_tensors_are_pooled_and_joined_in_order(tmp_path, content):
    axes = [1, 2] if content == TFLITE else [2, 3]
    taps = [
        {"tensor": "pooled"},
        {"tensor": "features", "pool": "max", "axes": axes, "grid": [2, 2]},
        {"output": 0},
        {"tensor": "features", "pool": "deviation", "axes": axes},
        {"tensor": "features", "pool": "swing", "axes": axes},
    ]
    extractor = load(write_model(tmp_path, content, taps))
    grid = features(picture())
    cells = grid[:3, :3], grid[:3, 3:], grid[2:, :3], grid[2:, 3:]
    mean = grid.mean((0, 1))
    wanted = [mean, *(cell.max((0, 1)) for cell in cells), softmax(mean), grid.std((0, 1))]
    wanted.append(grid.max((0, 1)) - mean)
    assert extractor.identity.tap_sizes == (8, 32, 8, 8, 8)
    assert_close(extractor.embed(picture()), np.concatenate(wanted))


def test_input_of_an_operator(tmp_path):
    extractor = load(write_model(tmp_path, ONNX, [{"input_of": "Softmax"}]))
    assert_close(extractor.embed(picture()), features(picture()).mean((0, 1)))


@both
def test_channel_order_mean_and_std(tmp_path, content):
    mean, std = [10, 100, 200], [0.5, 2, 4]
    path = write_model(
        tmp_path, content, [{"tensor": "pooled"}], channels="BGR", mean=mean, std=std
    )
    pixels = picture()
    assert_close(
        load(path).embed(pixels), features((picture()[..., ::-1] - mean) / std).mean((0, 1))
    )
    assert_array_equal(pixels, picture())


@pytest.mark.parametrize(
    ("content", "feed", "real"),
    [
        (tiny_tflite("UINT8", 0.5, 128), {}, (picture() - 128.0) / 2),
        (
            tiny_tflite("UINT8", 0.5, 128),
            {"mean": [128] * 3, "std": [2] * 3},
            (picture() - 128.0) / 2,
        ),
        (tiny_tflite("INT8", 1.0, -128), {}, picture()),
        (tiny_tflite("INT8", 1.0, 0), {}, picture().clip(0, 127)),
    ],
    ids=["raw bytes", "normalised", "signed", "saturating"],
)
def test_quantized_inputs(tmp_path, content, feed, real):
    extractor = load(write_model(tmp_path, content, [{"tensor": "pooled"}], **feed))
    assert_close(extractor.embed(picture()), features(real).mean((0, 1)))


def test_raw_bytes_are_not_copied_on_the_way(tmp_path):
    pixels = picture()
    assert np.shares_memory(load(write_model(tmp_path, TFLITE)).input.prepare(pixels), pixels)


def test_yamnet_inner_tensors_match_the_untouched_file_and_stay_on_xnnpack(shared):
    content = (shared / "models" / "yamnet.tflite").read_bytes()
    sound = np.sin(np.arange(15_600) ** 2 / 40_000, dtype=np.float32) / 4
    numbers = 115, 65, 71
    taps = [Tap(tensor=number) for number in numbers]
    network = Network("yamnet", content, taps, sound)
    plain = Interpreter(
        model_content=content,
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    plain.allocate_tensors()
    plain.set_tensor(0, sound)
    plain.invoke()
    details = {tensor["index"]: tensor for tensor in plain.get_tensor_details()}
    parts = np.split(network(sound), np.cumsum(network.tap_sizes)[:-1])
    for number, got in zip(numbers, parts, strict=True):
        scale, zero = details[number]["quantization"]
        wanted = (plain.get_tensor(number).ravel().astype(float) - zero) * scale
        assert np.linalg.norm(got - wanted) < 0.1 * np.linalg.norm(wanted)  # kernels round apart

    rewired = Interpreter(model_content=tflite_graph.expose(content, taps)[0])
    rewired.allocate_tensors()
    delegated = [op for op in rewired._get_ops_details() if op["op_name"] == "DELEGATE"]
    assert set(numbers) <= {number for op in delegated for number in op["outputs"]}


@both
def test_threads_get_their_own_answers(tmp_path, content):
    extractor = load(write_model(tmp_path, content))
    pictures = [picture(seed) for seed in range(400)]
    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(
            list(pool.map(extractor.embed, pictures)), list(map(extractor.embed, pictures))
        )


def test_litert_calls_overlap(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    extractor = load(write_model(tmp_path, TFLITE))
    meeting, seen = threading.Barrier(2, timeout=30), set()
    invoke = litert.Interpreter.invoke

    def invoke_together(interpreter):
        seen.add(interpreter)
        meeting.wait()
        invoke(interpreter)

    monkeypatch.setattr(litert.Interpreter, "invoke", invoke_together)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(extractor.embed, [picture()] * 6))
    assert len(seen) == 2


CHILD = """
import os, sys, numpy, psutil
from concurrent.futures import ThreadPoolExecutor
from teachbox.extractors import load

runtimes = {"ai_edge_litert", "onnx", "onnxruntime"}
assert not runtimes & set(sys.modules)
threads = psutil.Process().num_threads()
extractor = load(sys.argv[1])
new_threads = psutil.Process().num_threads() - threads
with ThreadPoolExecutor(4) as pool:
    list(pool.map(extractor.embed, numpy.zeros((200, 5, 6, 3), "uint8")))
print(*runtimes & set(sys.modules), new_threads, os.environ.get("ORT_DISABLE_TELEMETRY"))
print("stderr still works", file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("content", "wanted"),
    [(ONNX, "onnxruntime 0 1\n"), (TFLITE, "ai_edge_litert 0 0\n")],
    ids=["onnx", "tflite"],
)
def test_one_runtime_loads_silently_with_no_thread_to_spin(tmp_path, monkeypatch, content, wanted):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    command = [sys.executable, "-c", CHILD, write_model(tmp_path, content)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (wanted, "stderr still works\n")


@pytest.mark.parametrize(
    ("content", "tap", "feed", "reason"),
    [
        (ONNX, {"tensor": "absent"}, {}, "no tensor 'absent'"),
        (TFLITE, {"tensor": "absent"}, {}, "no tensor 'absent'"),
        (TFLITE, {"tensor": 99}, {}, "no tensor 99"),
        (ONNX, {"tensor": 3}, {}, "have names"),
        (ONNX, {"output": 1}, {}, "no output 1"),
        (TFLITE, {"output": 1}, {}, "no output 1"),
        (ONNX, {"input_of": "Gemm"}, {}, "no 'Gemm' operator"),
        (TFLITE, {"input_of": "Softmax"}, {}, "for ONNX files"),
        (ONNX, {"pool": "max", "axes": [4]}, {}, "no axis 4"),
        (ONNX, {"pool": "max", "axes": [1], "grid": [9]}, {}, "into 9 cells"),
        (ONNX, {}, {"layout": "NHWC"}, r"takes the shape \[any, 3, 5, 6\]"),
        (TFLITE, {}, {"size": [5, 6]}, r"takes the shape \[1, 5, 6, 3\]"),
        (b"<html>Sign in</html>", {}, {}, "neither ONNX nor TFLite"),
        (b"", {}, {}, "neither ONNX nor TFLite"),
        (ONNX[:200], {}, {}, "damaged"),
        (TFLITE[:200], {}, {}, "damaged"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_manifest_that_does_not_fit_its_network(tmp_path, capfd, content, tap, feed, reason):
    with pytest.raises(ModelError, match=reason):
        load(write_model(tmp_path, content, [tap], **feed))
    assert capfd.readouterr() == ("", "")


def test_weights_in_a_second_file_are_refused_until_they_are_joined(tmp_path):
    onnx.save(onnx.load_from_string(ONNX), "old.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(ModelError, match="in a second file"):
        load(write_model(tmp_path, (tmp_path / "old.onnx").read_bytes()))
    onnx.save(onnx.load("old.onnx"), "new.onnx")
    assert load(write_model(tmp_path, (tmp_path / "new.onnx").read_bytes())).size == (6, 5)


def test_too_many_values(shared):
    content = (shared / "models" / "yamnet.tflite").read_bytes()
    with pytest.raises(ModelError, match="at most 65,536"):
        Network("yamnet", content, [Tap(tensor=65)] * 3, np.zeros(15_600, np.float32))


def test_a_network_that_gives_nan():
    blank = np.zeros((1, 3, 5, 6), np.float32)
    with pytest.raises(ModelError, match="NaN"):
        Network("tiny", ONNX, [Tap(tensor="mixed")], blank)(blank + np.nan)


@pytest.mark.parametrize("pixels", [picture()[:4], picture()[..., 0], picture() / 255])
def test_a_picture_that_was_not_fitted(tmp_path, pixels):
    with pytest.raises(InputError, match="6×5 RGB bytes"):
        load(write_model(tmp_path, TFLITE)).embed(pixels)


@pytest.mark.parametrize(
    ("declared", "array", "wanted"),
    [
        ([15600], [15600], (15600,)),
        ([1, 15600], [15600], (1, 15600)),
        ([None, None], [400], (1, 400)),
        ([None, 400, 1], [400], (1, 400, 1)),
        ([5, 6, 3], [1, 5, 6, 3], (5, 6, 3)),
        ([None, 3, None, None], [1, 3, 1, 6], (1, 3, 1, 6)),
    ],
)
def test_axes_of_length_one_come_and_go(declared, array, wanted):
    assert input_shape(declared, array) == wanted


@pytest.mark.parametrize(
    ("module", "content"), [(onnx_graph, ONNX), (tflite_graph, TFLITE)], ids=["onnx", "tflite"]
)
@given(damage=st.dictionaries(st.integers(0, 10_000), st.integers(0, 255), max_size=8))
def test_rewiring_a_damaged_file_finds_the_tap_or_refuses(module, content, damage):
    damaged = bytearray(content)
    for position, byte in damage.items():
        damaged[position % len(content)] = byte
    try:
        rewired, tapped = module.expose(bytes(damaged), [Tap(tensor="features")])
    except ValueError:
        return
    assert module.expose(rewired, [Tap()])[1] == tapped


def test_vectors_come_back_as_a_float32_copy():
    extractor = load("vectors:03")
    assert (extractor.identity.name, extractor.identity.dimension) == ("vectors:3", 3)
    assert extractor.identity.fingerprint != load("vectors:4").identity.fingerprint
    assert_close(extractor.embed([1, 2.5, -3]), [1, 2.5, -3])
    mine = np.ones(3, np.float32)
    assert not np.shares_memory(extractor.embed(mine), mine)


@pytest.mark.parametrize(
    "vector",
    [[1, 2], [[1, 2, 3]], [1, np.nan, 3], [1, 1e300, 3], [1, [2], 3], "abc", [1j, 2, 3], None],
)
def test_bad_vectors(vector):
    with pytest.raises(InputError, match="A vector must"):
        load("vectors:3").embed(vector)


@pytest.mark.parametrize("length", ["", "0", "-1", "1.5", "x", "65537", "9" * 5000])
def test_bad_vector_lengths(length):
    with pytest.raises(ModelError, match="from 1 to 65,536"):
        load(f"vectors:{length}")
