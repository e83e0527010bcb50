from contextlib import ExitStack

import pytest

from teachbox.store import Store
from tools.kit.stores import MODEL


@pytest.fixture
def new_store(tmp_path):
    with ExitStack() as stack:
        yield lambda name, model=MODEL: stack.enter_context(Store(tmp_path / name, model))


@pytest.fixture
def store(new_store):
    return new_store("store")


@pytest.fixture
def other(new_store):
    return new_store("other")
