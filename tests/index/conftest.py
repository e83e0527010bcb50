from contextlib import ExitStack, closing

import pytest

from teachbox.core.tuning import Tuning
from teachbox.index.building import IndexBuilder
from teachbox.index.index import Index
from teachbox.store import Store
from tests.index.stores import vector_model


@pytest.fixture
def open_store(tmp_path):
    with ExitStack() as stack:
        yield lambda name="store": stack.enter_context(Store(tmp_path / name, vector_model()))


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
def open_index(store):
    with ExitStack() as stack:
        yield lambda of=store, **settings: stack.enter_context(
            closing(Index(of, IndexBuilder.checked(of.model, Tuning(), **settings)))
        )


@pytest.fixture
def no_background_refit(monkeypatch):
    monkeypatch.setattr("teachbox.index.index._PAUSE_SECONDS", 3600)
