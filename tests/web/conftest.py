import pytest

from teachbox.web.api import teaching
from tests.drawn import views
from tests.web.browser import chromium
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


@pytest.fixture(scope="module")
def launched():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(launched, patient):
    return launched


@pytest.fixture
def patient(monkeypatch):
    """A busy machine is no poor network. Tests of these limits set their own."""
    monkeypatch.setattr(teaching, "LEASE_SECONDS", 60)
    monkeypatch.setattr(teaching, "LATE_SECONDS", 60)
