import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from teachbox.errors import StoreError
from teachbox.store import Store
from tools.kit.stores import MODEL, teach

TEACHER = """
import sys, pathlib, numpy
from teachbox.core.model_identity import ModelIdentity
from teachbox.store import Burst, NewExample, Store
print(flush=True)
input()
for number in range(10):
    with Store(pathlib.Path(str(number)), ModelIdentity("v", "f", "vector", (4,))) as store:
        store.add(sys.argv[1], [Burst([NewExample(numpy.ones((1, 4), "f4"))] * 3)])
"""


def test_threads_see_only_whole_takes(store):
    def work(label):
        for _ in range(15):
            teach(store, label, 3)
            assert all(count % 3 == 0 for count in store.classes().values())

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, "abcdef"))
    assert store.classes() == dict.fromkeys("abcdef", 45)


def test_processes_race_to_create_and_teach(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    teachers = [subprocess.Popen([sys.executable, "-c", TEACHER, name], **pipes) for name in "abc"]
    for teacher in teachers:
        teacher.stdout.readline()
    for teacher in teachers:
        os.write(teacher.stdin.fileno(), b"\n")
    for teacher in teachers:
        teacher.communicate()
        assert teacher.returncode == 0
    for number in range(10):
        with Store(tmp_path / str(number)) as store:
            assert store.classes() == dict.fromkeys("abc", 3)


def test_a_snapshot_stands_still_while_the_store_moves_on(store):
    teach(store, "a")
    with store.snapshot() as snapshot, Store(store.folder) as second:
        teach(second, "b")
        assert store.latest_change() == second.latest_change() != snapshot.change
        assert {entry.label for entry in snapshot.entries()} == {"a"}


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.classes()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's modes")
@pytest.mark.parametrize(
    ("name", "mode", "folder_mode", "file_mode"),
    [("new", 0o755, 0o700, 0o600), ("new", 0o2775, 0o2770, 0o660), (".", 0o2775, 0o2775, 0o664)],
)
def test_a_store_is_private_unless_its_place_is_shared(
    tmp_path, name, mode, folder_mode, file_mode
):
    (place := tmp_path / "place").mkdir()
    place.chmod(mode)
    with Store(place / name, MODEL) as store:
        paths = [store.folder, *store.folder.iterdir()]
        assert len(paths) == 5
        for path in paths:
            assert stat.S_IMODE(path.stat().st_mode) == (
                folder_mode if path.is_dir() else file_mode
            )
