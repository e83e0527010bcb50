"""A manifest's [moments]: its stride and its hidden layers."""

import numpy as np
import pytest

from teachbox import extractors
from teachbox.errors import ModelError
from teachbox.extractors.loading import locate
from teachbox.extractors.moments import MomentCutter, MomentTap


def cutter(folder, layers, stride=1):
    np.save(folder / "hidden.npy", np.float32(layers))
    return MomentCutter(MomentTap(0, stride=stride, hidden="hidden.npy"), folder)


def steps(*values):
    return np.float32(values)[None, :, None].repeat(2, axis=2)


def test_a_stride_averages_steps(tmp_path):
    features = MomentCutter(MomentTap(0, stride=2), tmp_path).features(steps(1, 3, 10, 20))
    assert features.tolist() == [[2, 2], [15, 15]]


def test_each_hidden_layer_looks_twice_as_far(tmp_path):
    first, adds_earlier, adds_later = [1, 0, 0], [1, 0, 0, 0], [0, 0, 10, 0.5]
    layers = np.c_[[*first, *adds_earlier, *adds_later]]
    features = cutter(tmp_path, layers).features(steps(1, 2, -4, 8))
    assert features.ravel().tolist() == [1.5, 83.5, -1.5, 8.5]  # after the second: 1, 3, -2, 8


def test_layers_may_look_further_than_the_window(tmp_path):
    layers = np.c_[[1, 0, 0, *[0, 0, 0, 1] * 4]]
    assert cutter(tmp_path, layers).features(steps(1, 2)).ravel().tolist() == [5, 6]


@pytest.fixture
def whisper_with(tmp_path):
    path = locate("whisper")[1]
    for file in path.parent.glob("whisper[-.]*"):
        (tmp_path / file.name).symlink_to(file)

    def load(old, new):
        (tmp_path / "mine.toml").write_text(path.read_text().replace(old, new))
        return extractors.load(str(tmp_path / "mine.toml"))

    return load


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("stride = 2", "stride = 3", "doesn't divide 50 steps"),
        ("stride = 2", "stride = 10", "from 10 to 100 ms"),
        ("whisper-hidden", "whisper-moments", "don't fit 768 channels"),
    ],
)
def test_moments_that_dont_fit_the_network_are_refused(whisper_with, old, new, words):
    with pytest.raises(ModelError, match=words):
        whisper_with(old, new)


def test_the_stride_is_part_of_the_fingerprint(whisper_with):
    other = whisper_with("stride = 2", "stride = 1")
    assert other.identity.fingerprint != extractors.load("whisper").identity.fingerprint
