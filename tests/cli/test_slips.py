"""Slips of the hand, and what they must not cost."""

import os
import sys
from pathlib import Path

import pytest

from teachbox import Box
from tests.drawn import save_views
from tools.kit.command import json_lines, refusal, teachbox


@pytest.fixture
def taught():
    save_views(Path("photos/mug"), "mug", 2)
    teachbox("teach", "--folders", "photos", "--store", "store")
    return "--store", "store"


def test_a_store_that_is_no_folder_is_named():
    Path("file").touch()
    assert "Not a directory" in refusal("classes", "--store", "file")
    assert "Not a directory" in refusal("bench", "--store", "file/store")
    assert "--store" in refusal("forget", "mug", "--store", "")
    assert "no store at ~nobody-here" in teachbox("classes", "--store", "~nobody-here").stdout


def test_a_blank_class_is_refused(taught):
    assert "blank" in refusal("run", "--source", "photos", "--class", " ", *taught)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("mug", "photos", "--inspect", "--model", "yamnet"), "can't inspect"),
        (("mug", "photos", "--model", "yamnet"), "No sound files"),
        (("mug", "phtoos"), "No such file"),
        (("photos/0.jpg", "photos/0.jpg"), "label first"),
        (("--folders", "photos"), "sub-folders"),
    ],
)
def test_a_refused_teach_leaves_no_store(words, reason):
    save_views(Path("photos"), "mug", 1)
    assert reason in refusal("teach", *words, "--store", "store")
    assert not Path("store").exists()


def test_an_empty_store_of_another_model_says_so():
    save_views(Path("photos"), "mug", 1)
    Box("store", "vectors:2").close()
    told = refusal("teach", "mug", "photos", "--model", "mobilenet", "--store", "store")
    assert "still empty; delete it" in told


def test_a_sync_folder_that_was_not_there_is_pointed_out_or_refused(taught):
    assert "shraed was not there" in teachbox("sync", "shraed", *taught).stderr
    assert not teachbox("sync", "shraed", *taught).stderr
    assert "mount it" in refusal("sync", "unmounted/kitchen", *taught)
    assert not Path("unmounted").exists()


def test_run_names_each_file_with_its_answer(taught):
    printed = teachbox("run", "--source", "photos", "--no-web", *taught).stdout
    assert [line.partition(" (")[0] for line in printed.splitlines()] == [
        f"{Path('photos/mug', name)}: mug" for name in ("0.jpg", "1.jpg")
    ]


def test_loose_files_and_a_new_region_are_mentioned(taught):
    Path("photos/mug/0.jpg").rename("photos/0.jpg")
    told = teachbox("teach", "--folders", "photos", "--region", "0,0,1,0.5", *taught).stderr
    assert "0.jpg is in no class's folder" in told
    assert "now 0,0,1,0.5; earlier takes saw 0,0,1,1" in told


def test_a_background_mark_can_be_cleared(taught):
    for option, label in ("--background", None), ("--no-background", "mug"):
        teachbox("teach", "mug", "photos/mug", option, *taught)
        printed = teachbox("run", "--source", "photos", "--json", "--no-web", *taught).stdout
        assert [line["label"] for line in json_lines(printed)] == [label] * 2


def test_undo_takes_nothing_from_a_migrated_store(taught):
    teachbox("migrate", "--model", "mobilenet", "--to", "new", *taught)
    assert refusal("undo", "--store", "new") == "There is nothing to undo."


def test_another_store_is_not_sent_to_the_configs_remotes(taught):
    Path("fleet.toml").write_text('[[watcher]]\nstore = "own"\nsync.remotes = ["fleet"]\n')
    config = "--config", "fleet.toml"
    teachbox("teach", "--folders", "photos", *config)
    assert "Name a remote" in refusal("sync", *config, *taught)
    assert not Path("fleet").exists()
    assert "sent 2" in teachbox("sync", *config, "--store", "./own").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_paths_need_not_be_unicode(taught):
    name = os.fsdecode(b"caf\xe9")
    assert "Exported 2 examples to caf" in teachbox("export", f"{name}.teachbox", *taught).stdout
    teachbox("sync", name, *taught)
    assert "received 2" in teachbox("sync", name, "--store", f"{name}-store").stdout


def test_a_watchers_name_starts_no_store(taught):
    Path("home.toml").write_text('[[watcher]]\n[[watcher]]\nname = "garage"\n')
    teach = "teach", "--folders", "photos", "--config", "home.toml", "--store"
    for slip in "garage", "Garage/":
        assert "use --watcher garage" in refusal(*teach, slip)
        assert not Path(slip).exists()
    teachbox(*teach, "./garage")
    assert "already known" in teachbox(*teach, "garage").stdout
