import shutil
import sys

import pytest

from teachbox.errors import StoreError
from teachbox.store import Store
from tools.kit.stores import teach


@pytest.mark.skipif(sys.platform == "win32", reason="an open file can't be deleted there")
def test_no_take_is_confirmed_to_a_deleted_store(store):
    teach(store, "a")
    shutil.rmtree(store.folder)
    with pytest.raises(StoreError, match="No such file"):
        teach(store, "b")
    Store(store.folder, store.model).close()
    with pytest.raises(StoreError, match="replaced"):
        teach(store, "b")
