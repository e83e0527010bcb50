import numpy as np
import pytest

import teachbox
from tests.sound.rooms import teach_demo_sounds


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """Knows the demo's sounds. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("sounds") / "store"
    with teachbox.open(folder, "whisper") as box:
        teach_demo_sounds(box)
    return folder


@pytest.fixture
def box(demo_store):
    with teachbox.open(demo_store) as box:
        yield box


@pytest.fixture
def yamnet(shared):
    """An empty box."""
    with teachbox.open("yamnet-store", "yamnet") as box:
        yield box


@pytest.fixture
def whisper():
    """An empty box."""
    with teachbox.open("whisper-store", "whisper") as box:
        yield box


@pytest.fixture
def rng():
    return np.random.default_rng(7)
