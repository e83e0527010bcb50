"""Files written by the first release. Never remake them: every later version must open them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import teachbox
from teachbox.store import Store
from teachbox.store.database import CATALOGUE
from teachbox.sync.backup import check_bundle, import_checked
from tools.kit.remotes import sync
from tools.kit.stores import changeset_of, teach

FIXTURES = Path(__file__).with_name("format1")
AXES = 255 * np.eye(16, dtype=np.float32)


def copied(name, folder):
    folder.mkdir()
    shutil.copy(FIXTURES / f"{name}.sqlite", folder / CATALOGUE)
    return Store(folder)


def imported(name, folder):
    with (FIXTURES / f"{name}.teachbox").open("rb") as file:
        bundle = check_bundle(file, name)
        import_checked(store := Store(folder, bundle.model), bundle)
    return store


@pytest.mark.parametrize("name", ["vectors", "pictures"])
@pytest.mark.parametrize("opened", [copied, imported])
def test_they_open_whole(tmp_path, name, opened):
    with opened(name, tmp_path / "store") as store:
        store.verify()
        assert store.classes() == {"cup": 2, "杯/007": 1}
        assert store.bindings.follow("mug") == "cup"
        [take], [cropped] = store.takes("cup"), store.takes("杯/007")
        assert cropped.region == "0,0,0.5,0.5"
        examples = store.examples(take.id)
        assert {example.source for example in examples} == {"a file's hash"}
        crops = [b"crop 0", b"crop 2"] if name == "pictures" else [None, None]
        assert [store.media(example.id) for example in examples] == crops
        with store.snapshot() as snapshot:
            vectors = snapshot.vectors(sorted(entry.number for entry in snapshot.entries()))
        assert np.array_equal(vectors, AXES[[0, 1, 2, 13]])
        assert [(s.label, s.purged) for s in changeset_of(store).states if s.deleted] == [
            ("", True),
            ("forgotten", False),
        ]
        teach(store, "new", 1)
        assert sync(store, tmp_path / "remote").sent == 6


def test_the_undo_log_still_undoes_and_the_model_still_answers(tmp_path):
    copied("vectors", tmp_path / "store").close()
    with teachbox.open(tmp_path / "store") as box:
        assert box.classify(AXES[13]).best == "杯/007"
        box.undo()
        box.undo()
        assert box.classes() == {"mug": 2, "杯/007": 1, "forgotten": 1}
