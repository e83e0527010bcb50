import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import teachbox
from teachbox.cli import main
from teachbox.core.region import WHOLE_FRAME
from teachbox.errors import ModelError
from teachbox.extractors import load
from teachbox.extractors.runtimes.onnxruntime import onnxruntime  # with its telemetry off
from teachbox.extractors.weights import MAX_WEIGHTS_BYTES
from teachbox.media.images import crop_and_resize, load_picture
from tests.extractors.networks import tiny_onnx, write_model
from tools.models import squeezenet_stand_in as stand_in

ONNX = tiny_onnx()


@pytest.fixture
def remote(tmp_path, hub):
    """A manifest whose weights are on the hub alone."""
    hub.content = ONNX
    return write_model(tmp_path / "model", ONNX, url=hub.url)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_downloads_once_with_progress(remote, hub, cache):
    reports = []
    for _ in range(2):
        assert load(remote, lambda *report: reports.append(report)).identity.dimension == 8
    assert (hub.requests, reports) == (1, [(len(ONNX), len(ONNX))])
    assert [file.read_bytes() for file in files_in(cache)] == [ONNX]


def test_several_may_download_at_once(remote, cache):
    with ThreadPoolExecutor(4) as pool:
        assert len({extractor.identity for extractor in pool.map(load, [remote] * 4)}) == 1
    assert [file.read_bytes() for file in files_in(cache)] == [ONNX]


def test_a_spoilt_download_is_replaced(remote, cache):
    load(remote)
    (file,) = files_in(cache)
    file.write_bytes(ONNX[:50])
    load(remote)
    assert file.read_bytes() == ONNX


def test_the_models_folder_comes_before_any_download(remote, hub, tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHBOX_MODELS", str(tmp_path))
    Path("tiny.bin").write_bytes(ONNX)
    load(remote)
    Path("tiny.bin").write_bytes(b"another file")
    with pytest.raises(ModelError, match=r"tiny\.bin is not the file that its manifest names"):
        load(remote)
    assert hub.requests == 0


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"content": b"<html>Sign in to this network</html>"}, "wrong checksum"),
        ({"claimed_size": len(ONNX) + 100}, "broke off"),
        ({"claimed_size": MAX_WEIGHTS_BYTES + 1}, "over the limit of 512 MB"),
        ({"status": 403}, "Forbidden"),
    ],
)
def test_a_failed_download_leaves_nothing(remote, hub, cache, fault, reason):
    vars(hub).update(fault)
    with pytest.raises(ModelError, match=reason):
        load(remote)
    assert not files_in(cache)


def test_offline_the_message_says_what_to_put_where_and_that_works(remote, hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ModelError, match=f"get it from {hub.url} .* TEACHBOX_MODELS") as failure:
        load(remote)
    place = Path(str(failure.value).partition("save it as ")[2].partition(", or as")[0])
    place.parent.mkdir(parents=True)
    place.write_bytes(ONNX)
    assert load(remote).identity.dimension == 8


def test_missing_weights_of_ones_own(tmp_path):
    path = write_model(tmp_path, ONNX)
    Path("tiny.bin").unlink()
    with pytest.raises(ModelError, match=r"tiny\.bin were not found, so put the file beside"):
        load(path)


def test_a_missing_sound_model_points_to_whisper():
    with pytest.raises(ModelError, match=r"convert_vggish.*whisper, which is built in"):
        load("vggish")


def test_a_cache_that_cannot_be_written(remote, cache):
    cache.write_text("a file in the folder's place")
    with pytest.raises(ModelError, match="can't be saved"):
        load(remote)


def test_weights_over_the_limit(tmp_path):
    path = write_model(tmp_path, ONNX)
    with Path("tiny.bin").open("ab") as file:
        file.truncate(MAX_WEIGHTS_BYTES + 1)
    with pytest.raises(ModelError, match="over the limit"):
        load(path)


def test_squeezenet_on_a_file_with_the_zoos_interface(shared, photos, tmp_path, hub):
    caffe = shared / "models" / "squeezenet1.0-caffe.onnx"
    network = stand_in.int8_network(caffe, sorted(photos.glob("flowers/*/*.jpg"))[::80])
    ending = [node.op_type for node in network.graph.node[-3:]]
    assert ending == ["QLinearGlobalAveragePool", "DequantizeLinear", "Softmax"]
    hub.content = network.SerializeToString()
    stand_in.write_manifest(tmp_path / "zoo.toml", hub.content, file="zoo.onnx", url=hub.url)

    # The authors' own graph, fed as they prescribe, is the reference.
    daisy = sorted(photos.glob("flowers/daisy/*.jpg"))[1]
    bgr = crop_and_resize(load_picture(daisy), WHOLE_FRAME, (227, 227))[..., ::-1] - np.float32(
        [104, 117, 123]
    )
    session = onnxruntime.InferenceSession(caffe)
    (wanted,) = session.run(None, {"data": bgr.transpose(2, 0, 1)[None]})[0]

    with teachbox.open("store", "zoo.toml") as box:
        vector = box.embed(daisy)
        assert np.linalg.norm(vector - wanted) < 0.15 * np.linalg.norm(wanted)
        for label in "glass", "paper":
            box.teach(label, sorted(photos.glob(f"rubbish/{label}/*.jpg"))[:5])
        box.teach("flower", sorted(photos.glob("flowers/daisy/*.jpg"))[2:7])
        assert box.classify(daisy).best == "flower"
    assert hub.requests == 1


def models(*arguments):
    return CliRunner().invoke(main, ["models", *arguments])


def states(*names):
    lines = models("list", *names, "--json").stdout.splitlines()
    return {entry["name"]: entry["state"] for entry in map(json.loads, lines)}


def test_the_command_lists_the_named_models():
    wanted = {"mobilenet": "ready", "squeezenet": "to fetch", "vggish": "missing"}
    assert states().items() >= wanted.items()
    assert "squeezenet    picture  to fetch" in models().stdout


def test_only_fetch_downloads(remote, hub):
    checked = models("check", remote)
    assert (checked.exit_code, states(remote), hub.requests) == (1, {remote: "to fetch"}, 0)
    assert "not found" in checked.stderr
    fetched = models("fetch", "--model", remote)
    assert (fetched.exit_code, states(remote), hub.requests) == (0, {remote: "ready"}, 1)
    assert "Downloading" in fetched.stderr
    assert models("fetch").exit_code == 2


def test_fetch_covers_every_watcher_of_the_config(remote, hub, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(f"[[watcher]]\n[[watcher]]\nname = 'bell'\nmodel = '{remote}'\n")
    assert models("fetch", "--config", str(config), "--watcher", "default").exit_code == 2
    assert models("fetch", "--config", str(config)).exit_code == 0
    assert states(remote) == {remote: "ready"}


def test_check_goes_on_past_a_broken_model(tmp_path):
    broken = write_model(tmp_path / "broken", ONNX[:99])
    result = models("check", broken, write_model(tmp_path / "sound", ONNX))
    assert result.exit_code == 1
    assert f"{broken} can't be run" in result.stderr
    assert "runs and gives 8 values" in result.stdout


def test_check_tries_the_built_in_models():
    result = models("check", "--json")
    assert result.exit_code == 0
    assert "mobilenet" in [json.loads(line)["name"] for line in result.stdout.splitlines()]
