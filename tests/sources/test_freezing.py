import av
import numpy as np
import pytest

from teachbox.sources.freezing import FreezeDetector
from tests.drawn import view
from tests.sources.scenes import write_video


def verdicts(pictures, step):
    is_frozen = FreezeDetector(30)
    return [is_frozen(picture, step * number) for number, picture in enumerate(pictures)]


def noisy(count):
    rng, scene = np.random.default_rng(0), view("mug") // 2
    return [scene + rng.integers(0, 3, scene.shape, np.uint8) for _ in range(count)]


@pytest.mark.parametrize("step", [0.5, 10])
def test_a_still_scene_and_the_dark_are_not_frozen(step):
    assert not any(verdicts(noisy(80), step))
    assert not any(verdicts([np.full((48, 64, 3), 16, np.uint8)] * 80, step))


def test_a_frozen_picture_is_noticed_through_an_encoder_and_so_is_its_end():
    write_video("a.ts", noisy(1) * 450 + noisy(100), options={"g": "23", "preset": "veryfast"})
    with av.open("a.ts") as container:
        found = verdicts((f.to_ndarray(format="rgb24") for f in container.decode(video=0)), 0.1)
    assert (any(found[:300]), all(found[400:450]), found[-1]) == (False, True, False)
