import numpy as np
import pytest

from teachbox import Prediction
from teachbox.pipeline.framewise import MAX_FRAMES, SteadyLabel, majority, spare_frame
from teachbox.pipeline.motion import MotionGate


def steadied(seen, fps):
    steady = SteadyLabel()
    labels = (steady.observe(None if each == "." else each, n / fps) for n, each in enumerate(seen))
    return "".join(label or "." for label in labels)


@pytest.mark.parametrize(
    ("seen", "fps", "said"),
    [
        ("aaabaaa.aa", 15, "aaaaaaaaaa"),
        ("aaabaaa.aa", 1, "aaaaaaaaaa"),
        ("aabababab", 15, "aaaaaaaaa"),
        ("aabbbbb", 15, "aaaabbb"),
        ("aabbb", 1, "aaabb"),
        ("aabcbcbc", 15, "aaaaa..."),
    ],
)
def test_smoothing(seen, fps, said):
    assert steadied(seen, fps) == said


def test_the_gate_ignores_noise_but_not_a_small_light():
    rng = np.random.default_rng(0)
    scene = rng.integers(40, 120, (480, 640, 3))

    def frame():
        return (scene + rng.normal(0, 3, scene.shape)).astype(np.uint8)

    gate = MotionGate()
    assert [gate.opens(frame(), n / 15) for n in range(8)] == [True] + [False] * 7
    scene[200:212, 300:312] = 240
    assert gate.opens(frame(), 0.55)


def test_the_gate_looks_again_within_a_second_whatever_it_missed():
    gate, scene = MotionGate(), np.zeros((5, 7, 3), np.uint8)
    assert [gate.opens(scene, time) for time in (0, 0.5, 0.75, 1.0)] == [True, False, True, False]


def test_a_take_sheds_the_later_of_its_most_alike_frames():
    distinct = np.eye(MAX_FRAMES + 1, dtype=np.float32)
    assert spare_frame(distinct[[0, 1, 0, 2]]) == 2
    distinct[5] += distinct[3]
    assert spare_frame(distinct) == 5


@pytest.mark.parametrize(
    ("frames", "label", "confidence"),
    [("aaab", "a", 0.6), ("aa...", "a", 0.8), ("a.....", None, 0.8), ("..", None, 0.8)],
)
def test_a_verdict_on_many_frames(frames, label, confidence):
    verdict = majority(Prediction(None if each == "." else each, "a", 0.8, {}) for each in frames)
    assert (verdict.label, verdict.confidence) == (label, pytest.approx(confidence))
