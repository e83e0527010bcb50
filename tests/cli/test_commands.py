import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from teachbox import Box, models
from tests.drawn import save_video, save_views, view
from tools.kit.command import json_lines, refusal, teachbox


@pytest.fixture
def taught(tmp_path):
    for label in "mug", "apple":
        save_views(tmp_path / "photos" / label, label)
    teachbox("teach", "--folders", "photos", "--store", "store")
    return "--store", "store"


def classes(*store):
    return json.loads(teachbox("classes", "--json", *store).stdout)


def test_folders_are_taught_once_and_undone_together(taught):
    assert classes(*taught) == {"apple": 4, "mug": 4}
    assert "4 already known" in teachbox("teach", "--folders", "photos", *taught).stdout
    assert classes(*taught) == {"apple": 4, "mug": 4}
    teachbox("undo", *taught)
    assert classes(*taught) == {}


def test_an_import_names_bad_files_and_teaches_the_rest(tmp_path):
    good = save_views(tmp_path / "mugs", "mug")
    for junk in ".DS_Store", "._0.jpg", "Thumbs.db", "broken.jpg":
        (tmp_path / "mugs" / junk).write_text("junk")
    shutil.copy(good[0], "mugs/copy.jpg")
    result = teachbox("teach", "mug", "mugs", "missing.png", status=1)
    complaints = [line for line in result.stderr.splitlines() if not line.startswith("Teaching")]
    assert len(complaints) == 2
    assert "broken.jpg" in complaints[0]
    assert "missing.png" in complaints[1]
    assert "Teaching: 7/7" in result.stderr
    assert classes() == {"mug": 4}


@pytest.mark.parametrize("label", ["007", "1e3", "tasse à café", "杯子", "in/out", "[red]", "a b"])
def test_labels_come_back_as_typed(label, tmp_path):
    [path] = save_views(tmp_path, "mug", 1)
    teachbox("teach", label, path)
    assert classes() == {label: 1}
    assert json.loads(teachbox("classify", "--json", path).stdout)["label"] == label
    assert label in teachbox("classes").stdout


def test_classify_answers_for_each_file_in_order(taught, tmp_path):
    save_views(tmp_path / "photos" / "other", "clock", 1)
    answers = json_lines(teachbox("classify", "--json", "photos", *taught).stdout)
    assert [answer["label"] for answer in answers] == ["apple"] * 4 + ["mug"] * 4 + [None]
    assert Path(answers[0]["path"]) == Path("photos/apple/0.jpg")
    assert answers[-1]["best"] in ("apple", "mug")
    assert all(0 <= answer["confidence"] <= 1 for answer in answers)


def test_a_timeline(taught, tmp_path):
    video = save_video(tmp_path / "film.mp4", [view("mug", 9)] * 8 + [view("apple", 9)] * 8)
    spans = json_lines(teachbox("classify", "--timeline", "--json", video, *taught).stdout)
    assert [span["label"] for span in spans] == ["mug", "apple"]


def test_editing(taught):
    teachbox("rename", "mug", "cup", *taught)
    takes = json_lines(teachbox("classes", "--takes", "--json", *taught).stdout)
    teachbox("forget", "--take", takes[0]["id"], *taught)
    explained = teachbox("classify", "--nearest", "--json", "photos/mug/0.jpg", *taught).stdout
    teachbox("forget", "--example", json.loads(explained)["nearest"][0]["id"], *taught)
    assert classes(*taught) == {"cup": 3}
    assert "5 forgotten examples" in teachbox("purge", *taught).stdout
    assert "sound, with 3 examples" in teachbox("verify", *taught).stdout


def test_mistakes_get_one_sentence(taught):
    photo = "photos/mug/0.jpg"
    assert "no store" in refusal("classify", photo, "--store", "mistyped")
    assert not Path("mistyped").exists()
    assert "taught with mobilenet" in refusal("classify", photo, "--model", "vectors:3", *taught)
    assert 'no class "cup"' in refusal("forget", "cup", *taught)
    assert "region" in refusal("classify", photo, "--region", "0,0,640,480", *taught)
    assert "segments" in refusal("classify", photo, "--segments", "0", *taught)
    assert "/dev/video77" in refusal("run", "--no-web", "--source", "/dev/video77", *taught)
    teachbox("undo", *taught)
    assert "empty" in refusal("classify", photo, *taught)
    with closing(sqlite3.connect("store/catalogue.sqlite")) as db:
        db.execute("PRAGMA user_version = 3")
    assert "newer teachbox" in refusal("classes", *taught)


def test_migrating_embeds_the_crops_anew_and_names_the_rest(taught):
    for file in Path(models.__file__).parent.glob("mobilenet*"):
        shutil.copy(file, file.name)
    with Path("mobilenet.toml").open("a") as manifest:
        manifest.write("\n[[taps]]\n")
    with closing(sqlite3.connect("store/catalogue.sqlite")) as db, db:
        db.execute("DELETE FROM media WHERE number = 1")
    report = teachbox("migrate", "--model", "mobilenet.toml", "--to", "new", *taught).stdout
    assert "apple: left behind 1 example" in report
    assert classes(*taught) == {"apple": 4, "mug": 4}
    with Box("store") as old, Box("new") as new:
        assert new.store.model.fingerprint != old.store.model.fingerprint
        assert new.classes() == {"apple": 3, "mug": 4}
        assert new.classify(view("mug", 9)).label == "mug"
    assert "already exists" in refusal("migrate", "--model", "mobilenet", "--to", "new", *taught)


def test_a_failed_migration_leaves_nothing(taught, tmp_path):
    before = set(tmp_path.iterdir())
    assert "can embed" in refusal("migrate", "--model", "vectors:3", *taught)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("flags", [[], ["--sound"]])
def test_the_demo_recognises_what_it_taught(flags):
    output = teachbox("demo", *flags).stdout
    assert int(output.split("Accuracy ")[1].split("%")[0]) >= 90
    assert classes() == {}


def test_listing_classes_loads_no_heavy_library(taught):
    program = (
        "import sys; from teachbox.cli import main\n"
        "main(['classes', '--store', 'store'], standalone_mode=False)\n"
        "assert not {'numpy', 'numba', 'av', 'aiohttp', 'PIL'} & sys.modules.keys()"
    )
    assert b"mug" in subprocess.check_output([sys.executable, "-c", program])
