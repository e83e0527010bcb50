import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.needs import lacking

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Each test has its own cache folder, in which every subprocess would compile the kernels again.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parents[1] / ".pytest_cache" / "numba"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, sounds and weights, which is not part of the repository."""
    folder = os.environ.get("TEACHBOX_TEST_DATA")
    if not folder:
        lacking("TEACHBOX_TEST_DATA does not name the folder of real test data")
    return Path(folder)


@pytest.fixture(scope="session")
def photos(shared):
    return shared / "data" / "images"


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keep every test away from the user's own stores, config and downloads."""
    for kind in "DATA", "CONFIG", "STATE", "CACHE":
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "home" / kind.lower()))
    monkeypatch.setenv("TEACHBOX_CONFIG", os.devnull)
    if folder := os.environ.get("TEACHBOX_TEST_DATA"):
        monkeypatch.setenv("TEACHBOX_MODELS", str(Path(folder, "models")))
    monkeypatch.chdir(tmp_path)
