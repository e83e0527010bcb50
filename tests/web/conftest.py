import pytest

from tests.drawn import views
from tests.web.rig import running
from tools.kit.waiting import eventually


@pytest.fixture
def device():
    with running() as device:
        yield device


@pytest.fixture
def taught(device):
    """It knows a mug and an apple, and is looking at the mug."""
    for thing in "mug", "apple":
        device.box.teach(thing, views(thing))
    device.watcher.refresh()
    eventually(lambda: device.watcher.label == "mug")
    return device
