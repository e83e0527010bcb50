import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from teachbox import Box
from tests.drawn import save_views
from tools.kit.command import refusal, teachbox

STORE = "--store", "store"

# The command, stopped by a signal once its hidden draft holds crops.
KILLED = """
import os, sys
from teachbox.cli import main
from teachbox.store import Store

def die(function):
    def wrapper(*arguments):
        function(*arguments)
        os.kill(os.getpid(), int(sys.argv[1]))
    return wrapper

Store.clear_journal = die(Store.clear_journal)
synced = os.fsync
os.fsync = lambda fd: (die(synced) if os.fstat(fd).st_size > 5000 else synced)(fd)
main(sys.argv[2:])
"""


def says(*arguments):
    return teachbox(*arguments, *STORE).stdout.strip()


@pytest.fixture(autouse=True)
def mug(tmp_path):
    for thing in "mug", "clock":
        save_views(tmp_path / thing, thing)
    says("teach", "mug", "mug")


def test_undo_and_redo_say_beforehand_what_they_would_do():
    [take] = map(json.loads, says("classes", "--takes", "--json").splitlines())
    says("forget", "--take", take["id"])
    assert says("undo", "--dry-run") == 'Would undo forget a take of "mug" (4 examples).'
    assert refusal("redo", "-n", *STORE) == "There is nothing to redo."
    assert says("undo") == 'Undid forget a take of "mug" (4 examples).'
    assert says("redo", "-n") == 'Would redo forget a take of "mug" (4 examples).'
    assert says("classes", "--json") == '{"mug": 4}'
    assert says("redo") == 'Redid forget a take of "mug" (4 examples).'
    assert says("classes", "--json") == "{}"


def test_a_background_mark_is_shown_undone_and_migrated():
    says("teach", "table", "clock", "--background")
    assert says("classes").splitlines()[-1].split() == ["4", "table", "(background)"]
    assert json.loads(says("classes", "--json")) == {"mug": 4, "table": 4}
    says("migrate", "--model", "mobilenet", "--to", "new")
    with Box("new") as box:
        assert box.kinds() == {"mug": "ordinary", "table": "background"}
    says("teach", "table", "clock", "--no-background")
    assert "background" not in says("classes")
    says("undo")
    assert "background" in says("classes")
    assert says("undo") == 'Undid teach "table" (4 examples).'
    says("teach", "table", "clock")
    assert "background" not in says("classes")


def test_a_folder_as_macos_names_it(tmp_path):
    save_views(tmp_path / "photos" / "cafe\u0301", "apple")
    says("teach", "--folders", "photos")
    assert says("forget", "café").startswith("Forgot 4 examples")


def test_a_purge_says_first_what_it_erases():
    says("forget", "mug")
    assert says("purge", "--dry-run").splitlines() == [
        'To erase: 4 examples of "mug"',
        "Would erase 4 forgotten examples.",
    ]
    assert teachbox("purge", *STORE).output.splitlines() == [
        'To erase: 4 examples of "mug"',
        "Erased 4 forgotten examples.",
    ]


def test_evaluate_names_examples_of_another_region():
    says("teach", "clock", "clock", "--region", "0,0,0.5,0.5")
    report = json.loads(says("evaluate", "--json"))
    assert report["other_region"] == 4
    assert report["advice"][0].startswith("Taught with another region: 4 examples")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize(
    "command", [("export", "out/file"), ("migrate", "--model", "mobilenet", "--to", "out/new")]
)
def test_no_partial_copy_outlasts_a_purge(name, command):
    (out := Path("out")).mkdir()
    number = int(getattr(signal, name))
    killed = subprocess.run([sys.executable, "-c", KILLED, str(number), *command, *STORE])
    assert killed.returncode == (128 + number if name == "SIGTERM" else -number)
    assert len(list(out.iterdir())) == (name == "SIGKILL")
    says("forget", "mug")
    says("purge")
    assert list(out.iterdir()) == []
