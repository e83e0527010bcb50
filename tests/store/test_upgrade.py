"""`marks.sqlite` and `marks.teachbox` were written by the first release. Never remake them.

It taught "café" in both Unicode forms, "Mug", "Mug " (as background) and a zero-width space, and
purged a background class "gone". Then it taught "table" and added an empty "planned", both as
background, taught and forgot a take of "Mug ", and renamed "table" to "nothing".
"""

import shutil
import sqlite3
from contextlib import closing

import pytest

import teachbox
from teachbox.live.class_list import ClassList
from teachbox.store import Store
from teachbox.store.database import CATALOGUE, Database
from tests.store.test_format1 import AXES, FIXTURES, copied, imported
from tools.kit.stores import all_bytes, send, teach

CLASSES = {"café": 3, "Mug": 2, "(blank)": 1, "nothing": 1}


@pytest.fixture
def upgraded(tmp_path):
    with copied("marks", tmp_path / "old") as store:
        yield store


def schema(store):
    with closing(sqlite3.connect(store.folder / CATALOGUE)) as db:
        names = db.execute("SELECT name FROM sqlite_master ORDER BY 1").fetchall()
        columns = {name: db.execute(f"PRAGMA table_info({name})").fetchall() for (name,) in names}
        return db.execute("PRAGMA user_version").fetchone(), columns


def test_it_gets_the_tables_of_a_new_store(upgraded, store):
    assert schema(upgraded) == schema(store)


def test_spellings_join_and_marks_stay(upgraded):
    upgraded.verify()
    assert upgraded.classes() == CLASSES
    assert ClassList(upgraded).background == {"nothing", "planned"}
    assert upgraded.bindings.follow("cafe\u0301") == "café"
    with teachbox.open(upgraded.folder) as box:
        assert [box.classify(AXES[n]).best for n in (0, 1, 3, 4)] == ["café"] * 2 + ["Mug"] * 2


def test_the_marks_now_sync(upgraded, new_store):
    send(upgraded, other := new_store("other", upgraded.model))
    assert ClassList(other).background == {"nothing"}


def test_its_history_undoes_and_redoes_with_the_marks(upgraded):
    assert upgraded.undo() == ('rename "table" to "nothing"', 1)
    assert ClassList(upgraded).background == {"table", "planned"}
    assert upgraded.undo() == ("forget a take", 1)
    assert upgraded.classes()["Mug"] == 3
    assert upgraded.undo() == ('teach "Mug"', 1)
    for _ in range(3):
        upgraded.redo()
    assert upgraded.classes() == CLASSES
    assert ClassList(upgraded).background == {"nothing", "planned"}


def test_what_an_old_purge_left_behind_goes(upgraded):
    upgraded.purge()
    assert b"gone" not in all_bytes(upgraded.folder)
    teach(upgraded, "gone")
    assert upgraded.kinds(["gone"]) == {"gone": "ordinary"}


def test_its_bundle_joins_the_same_spellings(upgraded, tmp_path):
    with imported("marks", tmp_path / "new") as store:
        assert store.classes() == CLASSES
        assert send(store, upgraded) == 0


def test_a_read_only_store_is_read_as_it_is(tmp_path, monkeypatch):
    (folder := tmp_path / "old").mkdir()
    shutil.copy(FIXTURES / "marks.sqlite", folder / CATALOGUE)
    monkeypatch.setattr(Database, "writable", False)
    with teachbox.open(folder) as box:
        classes = box.classes()
        assert sum(classes.values()) == sum(CLASSES.values())
        assert {label: box.store.takes(label)[0].size for label in classes} == classes
        assert ClassList(box.store, background=["cafe\u0301"]).background == {
            *("nothing", "planned", "Mug ", "cafe\u0301")
        }
        assert box.classify(AXES[7]).best == "nothing"
        with pytest.raises(teachbox.StoreError, match="read-only"):
            box.undo()
    assert (folder / CATALOGUE).read_bytes() == (FIXTURES / "marks.sqlite").read_bytes()
    monkeypatch.undo()
    with Store(folder) as store:
        assert store.classes() == CLASSES
