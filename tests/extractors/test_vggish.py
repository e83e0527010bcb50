"""Our VGGish against the torchvggish package, with the same seeded weights in both."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

import teachbox
from teachbox.core.arrays import SAMPLE_RATE
from teachbox.extractors import load
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import Network
from teachbox.extractors.taps import Tap
from teachbox.media.sound import encode_clip
from tests.needs import lacking
from tools import convert_vggish

WINDOW, STEP, PATCHES = 15_600, 15_360, 10


def varied_sound(seed, patches):
    """A new sweep over a new level of noise in each patch."""
    random = np.random.default_rng(seed)
    time = np.arange(STEP) / SAMPLE_RATE
    parts = [
        np.sin(2 * np.pi * time * np.linspace(*random.uniform(100, 3000, 2), STEP)) * 0.5
        + random.normal(0, 10 ** random.uniform(-4, -1), STEP)
        for _ in range(patches)
    ]
    return np.concatenate([*parts, np.zeros(WINDOW - STEP)]).astype(np.float32)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The seeded weights as files, and what torchvggish makes of ten seconds of sound."""
    try:
        import torch
        import torchvggish
    except ImportError:
        lacking("torch, torchvggish and soundfile are not all installed")
    folder = tmp_path_factory.mktemp("vggish")
    sound = varied_sound(0, PATCHES)
    sound[:STEP] = 0
    sound = read_manifest(named_models()["vggish-10s"]).input.prepare(sound)  # sets its level
    torch.manual_seed(0)
    model = torchvggish.VGG(torchvggish.make_layers(), postprocess=False)
    # The published embedding is taken before any activation; this port adds a ReLU.
    del model.embeddings[-1]
    with torch.no_grad():
        for weights in model.parameters():
            if weights.ndim > 1:
                weights *= 6**0.5  # He's scale, so that the signal reaches the last layer
        log_mel = torchvggish.waveform_to_examples(sound, SAMPLE_RATE)
        embedding = model(log_mel)
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(128, 128)))[0]
        pca = {
            "pca_means": embedding.mean(0).numpy(),
            "pca_eigen_vectors": rotation / float(embedding.std(0).mean()),
        }
        with mock.patch("torch.hub.load_state_dict_from_url", return_value=pca):  # no download
            rounded = torchvggish.Postprocessor().postprocess(embedding)
    torch.save(model.state_dict(), folder / "seeded.pth")
    np.savez(folder / "pca.npz", **pca)
    yield SimpleNamespace(
        weights=folder / "seeded.pth",
        pca=folder / "pca.npz",
        sound=sound,
        log_mel=log_mel.detach().numpy().ravel(),
        embedding=embedding.numpy().ravel(),
        rounded=rounded.numpy().ravel(),
    )
    (folder / "seeded.pth").unlink()  # 290 MB


def test_front_end_network_and_pca_in_floats(reference):
    layers = convert_vggish.read_layers(reference.weights)
    model, _ = convert_vggish.float_network(layers, np.load(reference.pca))
    taps = [Tap(tensor="log_mel"), Tap(tensor="embedding"), Tap()]
    network = Network("vggish", model.SerializeToString(), taps, reference.sound)
    vector = network(reference.sound)
    log_mel, embedding, truncated = np.split(vector, np.cumsum(network.tap_sizes)[:-1])

    assert_allclose(log_mel, reference.log_mel, atol=1e-3)
    assert_allclose(embedding, reference.embedding, atol=1e-3 * reference.embedding.std())
    # The published model truncates to bytes, where the port rounds.
    assert set(reference.rounded - truncated) == {0, 1}
    assert (truncated.min(), truncated.max()) == (0, 255)


def test_the_int8_file_serves_both_models(reference, tmp_path, monkeypatch):
    for seed in range(1, 9):
        (tmp_path / f"{seed}.mp3").write_bytes(encode_clip(varied_sound(seed, 1)))
    clips = sorted(tmp_path.glob("*.mp3"))
    file = convert_vggish.convert(reference.weights, reference.pca, clips, tmp_path / "models")
    assert file.stat().st_size < reference.weights.stat().st_size / 3.8
    monkeypatch.setenv("TEACHBOX_MODELS", str(file.parent))

    joined = load("vggish-10s").embed(reference.sound)
    assert np.corrcoef(joined, reference.rounded)[0, 1] > 0.98
    windows = [reference.sound[n * STEP :][:WINDOW] for n in range(PATCHES)]
    one_patch = Network("vggish", file.read_bytes(), [Tap()], windows[0])
    assert_allclose(np.concatenate([one_patch(window) for window in windows]), joined, atol=1)

    with teachbox.open("store", "vggish") as box:
        box.teach("first", [(windows[1], SAMPLE_RATE)])
        box.teach("second", [(windows[2], SAMPLE_RATE)])
        quieter = [(window / 4, SAMPLE_RATE) for window in windows[1:3]]
        assert [answer.best for answer in box.classify_many(quieter)] == ["first", "second"]
    file.unlink()
