"""Padding the picture outside the network changes no value."""

import numpy as np
import pytest

from teachbox import extractors
from teachbox.extractors.loading import named_models
from teachbox.extractors.runtimes import tflite_graph
from teachbox.extractors.taps import Tap

WEIGHTS = named_models()["mobilenet"].with_suffix(".tflite").read_bytes()


def test_mobilenet_gives_the_very_same_vector(monkeypatch):
    picture = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    assert tflite_graph.without_first_pad(WEIGHTS)[1] == [(0, 0), (1, 1), (1, 1), (0, 0)]
    quick = extractors.load("mobilenet").embed(picture)
    monkeypatch.setattr(tflite_graph, "without_first_pad", lambda content: (content, None))
    np.testing.assert_array_equal(quick, extractors.load("mobilenet").embed(picture))


@pytest.mark.parametrize("tensor", [0, 176])
def test_a_tap_before_the_pad_keeps_it(tensor):
    content, _ = tflite_graph.expose(WEIGHTS, [Tap(tensor=tensor), Tap(tensor="head")])
    assert tflite_graph.without_first_pad(content) == (content, None)
