import csv
import io
import shutil
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import teachbox as api
from teachbox.core.arrays import SAMPLE_RATE
from teachbox.demo.trial import material_for, teach
from teachbox.live.doubts import Doubts
from teachbox.live.events import Fault
from teachbox.media.images import load_picture
from teachbox.media.sound import encode_clip
from tests.drawn import save_views, view
from tests.web.rig import configured, write_config
from tools.kit.command import json_lines, refusal, teachbox
from tools.kit.http_camera import HttpCamera
from tools.kit.waiting import eventually

FILE = Path("store/history.sqlite")


def listed(*arguments):
    return json_lines(teachbox("history", "--json", *arguments).stdout)


def labels(*arguments):
    return [entry["label"] for entry in listed(*arguments)]


def test_nothing_is_written_unless_it_is_turned_on(taught):
    with configured() as device:
        device.push("mug")
        assert device.ask("GET", "history") == {"enabled": False, "entries": [], "next": None}
        device.ask("POST", "classes/forget", {"label": "mug"})
        device.ask("POST", "purge")
    assert "[history]" in teachbox("history").stderr
    assert not FILE.exists()


def test_a_live_event_has_one_id_everywhere_and_keeps_its_whole_frame(taught):
    with (
        closing(HttpCamera([view("mug")])) as camera,
        configured("[history]", camera.url) as device,
        device.events() as next_named,
    ):
        eventually(lambda: device.watcher.label == "mug")
        camera.show([view("apple")])
        changed = eventually(lambda: (each := next_named("changed"))["label"] == "apple" and each)
        device.ask("POST", "classes/rename", {"label": "apple", "to": "fruit"})
        eventually(lambda: device.watcher.label == "fruit")
        entry = device.ask("GET", f"history/{changed['id']}")
        frame = load_picture(device.request("GET", f"history/{changed['id']}/picture").body)
    assert entry["time"] == changed["time"] == pytest.approx(time.time(), abs=120)
    assert (entry["confidence"], entry["area"]) == (changed["confidence"], changed["area"])
    assert np.abs(frame - view("apple").astype(int)).mean() < 8
    assert labels("--event", "recognised") == ["fruit", "mug"]


def test_filters_pages_and_counts(device):
    ids = [device.push(thing)["id"] for thing in ("mug", "apple", "mug", "key", "mug")]
    first = device.ask("GET", "history?label=mug&limit=2")
    rest = device.ask("GET", f"history?label=mug&limit=2&before={first['next']}")
    assert [each["id"] for each in first["entries"] + rest["entries"]] == ids[::-2]
    assert rest["next"] is None
    assert listed() == device.ask("GET", "history")["entries"]
    assert labels("--since", listed()[1]["time"], "--watcher", "desk") == ["mug", "key"]
    assert labels("--until", "1h") == []
    counts = listed("--count", "hour", "--since", "1h")
    assert counts == device.ask("GET", "history/counts?by=hour&since=1h")
    assert sum(each["count"] for each in counts if each["label"] == "mug") == 3
    assert "apple (" in teachbox("history").stdout


def test_slips_are_explained(device):
    id = device.push("mug")["id"]
    assert "not a time" in refusal("history", "--since", "3/4/2025")
    assert "later than" in refusal("history", "--since", "1h", "--until", "2h")
    assert "16 hex digits" in refusal("history", "mug")
    assert "no such entry" in refusal("history", "0" * 16)
    assert "no filter" in refusal("history", "--clear", "--class", "apple")
    assert "blank" in refusal("history", id, "--teach", "")
    for method, path in ("GET", "history?since=x"), ("DELETE", "history?label=apple"):
        assert device.request(method, path).status == 400
    assert labels() == ["mug"]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@A1", 'a;=1,"b"'])
def test_a_formula_stays_text_in_the_csv(device, label):
    device.push("mug")
    device.box.rename("mug", label)
    for path, arguments in ("history", ()), ("history/counts", ("--count", "day")):
        text = teachbox("history", "--csv", *arguments).stdout
        assert text == device.request("GET", f"{path}?format=csv").body.decode()
        [row] = csv.DictReader(io.StringIO(text))
        assert row["label"] == (label.replace(";", ";'") if ";" in label else f"'{label}")
    assert labels() == [label]


def test_an_entry_is_taught_once_corrected_and_undone(device):
    id = device.push("mug", 7)["id"]
    for _ in range(2):
        assert device.ask("POST", f"history/{id}/teach", {"label": "cup"})["taught"] == "cup"
    assert device.box.classes()["cup"] == 1
    assert listed(id, "--teach", "beaker")[0]["taught"] == "beaker"
    assert device.box.classes().keys() == {"mug", "apple", "key", "beaker"}
    for taught in "cup", None:
        device.box.undo()
        assert listed(id)[0].items() >= {"label": "mug", "taught": taught}.items()


def test_entries_follow_renames_merges_undo_and_migration(device):
    device.box.rename("apple", "pear")
    for thing in "mug", "apple":
        device.push(thing)
    for _ in range(2):
        device.box.rename("mug", "pear")
        assert labels("--class", "pear") == ["pear", "pear"]
        device.box.undo()
    device.box.undo()
    assert labels() == ["apple", "mug"]
    device.box.redo()
    assert labels() == ["pear", "mug"]
    teachbox("migrate", "--model", "mobilenet", "--to", "new")
    assert listed("--store", "new") == listed()


def test_a_purge_erases_its_classes_and_pictures_and_nothing_else(device):
    ids = {thing: device.push(thing, 5)["id"] for thing in ("mug", "apple", "key")}
    kept = {thing: device.request("GET", f"history/{id}/media").body for thing, id in ids.items()}
    device.ask("POST", f"history/{ids['key']}/teach", {"label": "key"})
    device.box.undo()
    device.box.rename("mug", "secret")
    device.box.forget("secret")
    assert labels() == ["key", "apple", "secret"]
    with api.open("store") as box:  # which knows of no config
        box.purge()
    assert [(each["label"], each["has_media"]) for each in listed()] == [
        ("key", False),
        ("apple", True),
    ]
    assert {each["label"] for each in listed("--count", "day")} == {"key", "apple"}
    stored = FILE.read_bytes()
    assert [thing for thing, crop in kept.items() if crop[-60:] in stored] == ["apple"]


def test_it_never_syncs_but_a_purge_elsewhere_reaches_it(device):
    for thing in "mug", "apple":
        device.push(thing)
    teachbox("export", "all.teachbox")
    teachbox("import", "all.teachbox", "--store", "other")
    assert listed("--store", "other") == []
    Path("remote").mkdir()
    teachbox("forget", "mug", "--store", "other")
    teachbox("purge", "--store", "other")
    for store in "other", "store":
        teachbox("sync", "remote", "--store", store)
    assert labels() == ["apple"]


def test_without_media_there_is_no_picture_to_see_or_teach(taught):
    with configured("[history]\nmedia = false") as device:
        id = device.push("mug")["id"]
        assert device.request("GET", f"history/{id}/picture").status == 404
    assert "no picture or clip" in refusal("history", id, "--teach", "cup")
    assert b"JFIF" not in FILE.read_bytes()


def test_a_full_or_damaged_history_is_reported_once_and_stops_nothing(device, monkeypatch):
    events = []
    device.watcher.subscribe(events.append)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        assert [device.push(thing)["label"] for thing in ("mug", "key")] == ["mug", "key"]
    FILE.write_bytes(b"garbage" * 1000)
    assert [device.push(thing)["label"] for thing in ("mug", "key")] == ["mug", "key"]
    full, damaged = (event.message for event in events if isinstance(event, Fault))
    assert "nearly full" in full
    assert "--clear" in damaged
    assert "--clear" in refusal("history")
    teachbox("history", "--clear")
    device.push("apple")
    assert labels() == ["apple"]


def test_a_scene_that_is_always_unsure_takes_few_places(taught, monkeypatch):
    monkeypatch.setattr(Doubts, "picks", lambda *_: True)
    save_views(Path("photos"), "mug", 1)
    for number in range(20):
        shutil.copy("photos/0.jpg", f"photos/copy{number}.jpg")
    write_config("[history]", "photos")
    lines = json_lines(teachbox("run", "--json", "--no-web").stdout)
    assert len(lines) == 21
    assert len(listed("--event", "unsure")) == 10
    [entry] = listed("--event", "recognised")
    assert (entry["id"], entry["time"]) == (lines[0]["id"], lines[0]["unix_time"])
    assert entry["path"] == lines[0]["path"]


def test_a_sound_is_kept_as_a_clip_that_can_be_taught(shared, monkeypatch):
    material, rng = material_for(sound=True), np.random.default_rng(0)
    with api.open("store", material.MODEL) as box:
        for label in material.LABELS:
            teach(box, material, label, rng)
    label, quiet = material.LABELS[0], rng.normal(0, 1e-4, 2 * SAMPLE_RATE).astype(np.float32)
    sound = np.concatenate([quiet, material.example(label, rng), quiet])
    Path("night.mp3").write_bytes(encode_clip(sound))
    monkeypatch.setenv("TEACHBOX_CONFIG", str(write_config("[history]", "night.mp3")))
    teachbox("run", "--no-web")
    entry, *_ = listed("--event", "recognised", "--class", label)
    teachbox("history", entry["id"], "--save", "kept.mp3")
    assert json_lines(teachbox("classify", "kept.mp3", "--json").stdout)[0]["best"] == label
    assert listed(entry["id"], "--teach", "night")[0]["taught"] == "night"
