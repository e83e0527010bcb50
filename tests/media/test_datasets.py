"""Classes from folders and archives, as other tools lay them out."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from teachbox import Box
from teachbox.errors import InputError
from teachbox.media import archives
from teachbox.media.datasets import Files
from teachbox.media.images import encode_jpeg
from tests.drawn import save_views, view
from tools.kit.command import refusal, teachbox


def write(files):
    for name, text in (
        files.items() if isinstance(files, dict) else dict.fromkeys(files, "").items()
    ):
        (path := Path("set", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Path("set")


@pytest.fixture(params=["folder", "zip", "zip of the folder"])
def found(request):
    """Each label's file names, and the notes, from the same files given in each way."""

    def found(files, purpose="teach"):
        path = write(files)
        if request.param != "folder":
            root, base = ("set", ".") if request.param == "zip" else (".", "set")
            path = Path(shutil.make_archive("packed", "zip", root, base))
        with Files("picture") as finder:
            classes, notes = finder.dataset(path, purpose)
        names = {label: [Path(file.name).name for file in its] for label, its in classes.items()}
        return names, " ".join(notes)

    return found


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("Training Set", "val"),
        ("archive/pets/train", "archive/pets/valid"),
        ("seg_train/seg_train", "seg_test/seg_test"),
    ],
)
def test_one_part_is_taught_and_another_tested(found, train, test):
    files = [f"{train}/cat/1.jpg", f"{train}/dog/2.jpg", f"{test}/cat/3.jpg", f"{test}/dog/4.jpg"]
    classes, notes = found([*files, "README.roboflow.txt", "__MACOSX/train/._1.jpg"])
    assert classes == {"cat": ["1.jpg"], "dog": ["2.jpg"]}
    assert f"{train.split('/')[-1]} is used" in notes
    assert found(files, "test")[0] == {"cat": ["3.jpg"], "dog": ["4.jpg"]}


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["pets/cat/1.jpg", "pets/dog/2.jpg", "docs/a.txt"], ["cat", "dog"]),
        (["train/good/1.jpg", "test/good/2.jpg", "test/crack/3.jpg"], ["good"]),
        (["train/cat/1.jpg", "train/dog/2.jpg", "test1/3.jpg"], ["cat", "dog"]),
        (["car/1.jpg", "test/2.jpg", "train/3.jpg"], ["car", "test", "train"]),
        (["cat/train/1.jpg", "cat/test/2.jpg", "dog/train/3.jpg"], ["cat", "dog"]),
        (["10/1.jpg", "007/1.jpg", "50%25/1.jpg", ".git/a", "loose.jpg"], ["007", "10", "50%25"]),
        (["mug/1.jpg"], ["mug"]),
        (["valid/a/1.jpg", "valid/b/2.jpg", "invalid/3.jpg"], ["invalid", "valid"]),
        (["Class 1-!-0.jpg", "on/off-!-10.jpg", "manifest.json"], ["Class 1", "on/off"]),
        (["training/a.1x.jpg", "training/a.2x.jpg", "training/b.3.jpg", "testing/a.4.jpg"], "ab"),
        ({"x/a/1.jpg": "", "x/b/2.jpg": "", "x/.label": "\ufeffon/off\r\n"}, ["on/off"]),
        (["notes.txt", "sounds/1.wav"], []),
    ],
)
def test_layouts(found, files, labels):
    assert list(found(files)[0]) == list(labels)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (["train/1.jpg", "test/2.jpg"], "no folder for each class"),
        (["train/images/1.jpg", "train/labels/1.txt", "valid/images/2.jpg"], "no folder for each"),
        (["train/a/1.jpg", "train/b/2.jpg", "test/a/3.jpg", "extra/a/4.jpg"], "unclear"),
        (["train/a/1.jpg", "train/b/2.jpg", "predict/3.jpg"], "unclear"),
        (["a/" * 60 + "1.jpg"], "at most 50 deep"),
        (["valid/a/1.jpg", "test/a/2.jpg"], "meant for teaching"),
        (["x/mug/1.jpg", "x/mug/a/2.jpg", "x/mug/b/3.jpg"], "mug is a class, or holds"),
        ({"a/1.jpg": "", "b/2.jpg": "", "b/.label": "a"}, "name one class"),
        ({"1.jpg": "", "info.labels": "[]"}, "not as Edge Impulse writes it"),
    ],
)
def test_what_is_ambiguous_is_refused(found, files, complaint):
    with pytest.raises(InputError, match=complaint):
        found(files)


def listing(*entries):
    return json.dumps({"version": 1, "files": list(entries)})


def entry(path, label, category="training", **more):
    kind = {"type": "label", "label": label} if label else {"type": "unlabeled"}
    return {"path": path, "category": category, "label": kind, **more}


@pytest.mark.parametrize("listed_at_the_top", [True, False])
def test_an_edge_impulse_export(found, listed_at_the_top):
    labels = {"training/1.jpg": "v1.0", "training/2.jpg": None, "testing/3.jpg": "dog"}
    files = dict.fromkeys(labels, "")
    for part in ["training", "testing"]:
        its = [entry(Path(path).name, labels[path], part) for path in labels if part in path]
        files[f"{part}/info.labels"] = listing(*its)
    if listed_at_the_top:
        files["info.labels"] = listing(*(entry(p, labels[p], p.split("/")[0]) for p in labels))
    classes, notes = found(files)
    assert classes == {"v1.0": ["1.jpg"]}
    assert "1 file with no label" in notes
    assert found(files, "test")[0] == {"dog": ["3.jpg"]}


def test_boxes_are_no_classes(found):
    boxed = entry("1.jpg", "unknown", boundingBoxes=[{"label": "cube"}])
    with pytest.raises(InputError, match="no whole file one label"):
        found({"1.jpg": "", "info.labels": listing(boxed)})


def test_what_is_no_data_set_is_named():
    write(["1.jpg"])
    assert "No such file" in refusal("teach", "--folders", "nothing", "--store", "store")
    assert not Path("store").exists()
    assert "neither a folder nor a zip" in refusal("teach", "--folders", "set/1.jpg")
    assert "one for each class" in refusal("teach", "--folders", "set")
    assert "other archives" in refusal("teach", "--folders", pack("a.tm", {"a-!-0.zip": ""}))


def pack(name, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def jpeg(thing, number=0):
    return encode_jpeg(view(thing, number))


def test_a_download_is_taught_and_then_evaluated():
    for thing in "mug", "apple":
        *_, last = save_views(Path("set/train", thing), thing, 3)
        Path("set/test", thing).mkdir(parents=True)
        last.rename(Path("set/test", thing, last.name))
    archive = shutil.make_archive("set", "zip", "set")
    taught = teachbox("teach", "--folders", archive)
    assert taught.stdout.splitlines() == ["apple: taught 2 files", "mug: taught 2 files"]
    assert "train is used, and not test" in taught.stderr
    assert "2 already known" in teachbox("teach", "--folders", "set").stdout
    assert json.loads(teachbox("evaluate", archive, "--json").stdout)["tested"] == 2


def test_a_teachable_machine_project_is_never_taught_as_one_class():
    members = {"manifest.json": "{}", "Tasse é-!-0.jpg": jpeg("mug"), "key-!-0.jpg": jpeg("key")}
    pack("project.tm", members)
    assert "--folders" in refusal("teach", "things", "project.tm")
    teachbox("teach", "--folders", "project.tm", "--store", "store")
    with Box("store") as box:
        assert box.classes() == {"key": 1, "Tasse é": 1}


def test_classes_named_like_parts_come_back_from_an_export():
    for label, thing in ("train", "mug"), ("test", "key"):
        teachbox("teach", label, *save_views(Path(thing), thing, 1))
    teachbox("export", "--folders", "out")
    assert list(Files("picture").dataset(Path("out")).classes) == ["test", "train"]


def test_no_path_in_an_archive_is_written_and_nothing_is_left(tmp_path, monkeypatch):
    Path("a/temporary").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "a/temporary"))
    names = ["../../up.jpg", f"{tmp_path}/absolute.jpg", "..\\back.jpg"]
    members = {name: jpeg("mug", number) for number, name in enumerate(names)}
    pack("samples.zip", members | {"bad\x1b.jpg": "junk", "notes.txt": ""})
    taught = teachbox("teach", "mug", "samples.zip", status=1)
    assert "taught 3 files, 1 unreadable" in taught.stdout
    assert "samples.zip/bad?.jpg can't be read" in taught.stderr
    assert [*tmp_path.rglob("*.jpg"), *Path("a/temporary").iterdir()] == []


def test_utf8_names_are_read_whether_or_not_they_are_marked():
    path = Path(pack("a.zip", {"K--che/1.jpg": "", "b/2.jpg": ""}))
    path.write_bytes(path.read_bytes().replace(b"--", "ü".encode()))
    with Files("picture") as finder:
        assert list(finder.dataset(path).classes) == ["b", "Küche"]


def test_limits_and_damage_are_named(monkeypatch):
    def trouble(name):
        return teachbox("teach", "mug", name, status=1).stderr

    monkeypatch.setattr(archives, "MAX_MEMBER_BYTES", 10**6)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    large = {"1.jpg": bytes(2 * 10**6)}
    assert "unpacks to over its limit" in trouble(pack("bomb.zip", large))
    assert "over the limit of 1 MB" in trouble(pack("large.zip", large, zipfile.ZIP_STORED))
    assert "limit of 3 files" in trouble(pack("many.zip", dict.fromkeys("abcd", "")))
    assert "rare way" in trouble(pack("rare.zip", {"1.jpg": "x"}, zipfile.ZIP_BZIP2))
    whole = Path(pack("a.zip", {"1.jpg": jpeg("mug")})).read_bytes()
    flags = whole.index(b"PK\1\2") + 8
    for content, complaint in [
        (whole[:-30], "zip archive that is damaged or cut short"),
        (whole[:99] + bytes(9) + whole[108:], "a.zip/1.jpg can't be read: the archive is damaged"),
        (whole[:flags] + b"\1" + whole[flags + 1 :], "needs a password"),
    ]:
        Path("a.zip").write_bytes(content)
        assert complaint in trouble("a.zip")
    monkeypatch.setattr(archives, "_MAX_LISTING_BYTES", 100)
    assert "listing is over the limit" in trouble("many.zip")
