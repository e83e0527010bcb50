import pytest

from tests.controls.rig import teach_all, things
from tests.web.rig import configured

__all__ = ["things"]


@pytest.fixture
def taught(things, monkeypatch):
    teach_all(things)
    monkeypatch.setenv("TEACHBOX_CONFIG", "config.toml")


@pytest.fixture
def device(taught):
    with configured("[history]") as device:
        yield device
