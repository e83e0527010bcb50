import subprocess

import pytest

from teachbox import Box
from teachbox.bulk.export_folders import export_folders
from teachbox.media.datasets import Files
from teachbox.store import Store
from teachbox.sync.peer.pairing import paired
from tests.drawn import view, views
from tests.needs import program
from tools.kit.command import TEACHBOX, refusal, teachbox
from tools.kit.remotes import Host
from tools.kit.stores import contents, teach


@pytest.fixture
def taught(tmp_path):
    with Box("taught") as box:
        box.teach("mug", views("mug", 2))
        box.teach("apple/pear", views("apple", 2))
    return "--store", "taught"


def test_a_backup_restores_to_a_fitted_store_that_can_migrate(taught, tmp_path):
    assert "4 examples" in teachbox("export", "backup.teachbox", *taught).output
    assert "4 new" in teachbox("import", "backup.teachbox", "--store", "new").output
    assert list((tmp_path / "new" / "segments").iterdir())
    with Box("new") as box:
        assert box.classify(view("mug")).label == "mug"
        box.forget("mug")
    assert "0 new" in teachbox("import", "backup.teachbox", "--store", "new").output
    assert "2 new" in teachbox("import", "backup.teachbox", "--restore", "--store", "new").output
    with Store(tmp_path / "new") as store:
        assert all(store.media(example) for example in contents(store))


def test_export_and_import_through_pipes(store, other):
    teach(store, "a")
    command = [*TEACHBOX, "export", "-", "--store", store.folder]
    data = subprocess.run(command, capture_output=True, check=True).stdout
    subprocess.run([*TEACHBOX, "import", "-", "--store", other.folder], input=data, check=True)
    assert contents(other) == contents(store)


def test_class_folders_can_be_taught_again(taught):
    teachbox("export", "--folders", "crops", *taught)
    teachbox("teach", "--folders", "crops", "--store", "new")
    with Box("new") as box:
        assert box.classes() == {"apple/pear": 2, "mug": 2}
    assert "not empty" in refusal("export", "--folders", "crops", *taught)


def test_any_label_makes_a_safe_folder_and_comes_back(store, tmp_path):
    labels = ["..", ".", "../up", "/etc", "a\\b", "C:", "con", "NUL.txt", "Mug", "mug", "end."]
    labels += [
        "é",
        "É",
        "杯" * 200,
        "杯" * 199,
        "Thumbs.db",
        "__MACOSX",
        "._x",
        "50%25",
        "x/",
    ]
    for label in labels:
        teach(store, label, 1, media=b"\xff\xd8")
    assert export_folders(store, root := tmp_path / "deep" / "out") == len(labels)
    assert sorted(Files("picture").dataset(root).classes) == sorted(labels)
    assert {path.parent.parent for path in tmp_path.rglob("*.jpg")} == {root}
    assert len({path.name.lower() for path in root.iterdir()}) == len(labels)


def test_a_new_device_takes_the_remotes_model(store, tmp_path):
    teach(store, "a")
    assert "sent 2" in teachbox("sync", "stick", "--store", store.folder).output
    assert "received 2" in teachbox("sync", "stick", "--store", "new").output
    with Store(tmp_path / "new") as new:
        assert (new.model, contents(new)) == (store.model, contents(store))
    assert "vectors:4" in refusal("sync", "stick", "--store", "third", "--model", "vectors:4")
    assert not (tmp_path / "third").exists()


def test_a_bad_bundle_fails_the_command_but_not_the_rest(store, other, tmp_path):
    teach(store, "a")
    teachbox("sync", "stick", "--store", store.folder)
    (bad := tmp_path / "stick" / f"{'0' * 32}.teachbox").write_bytes(b"TEACH")
    assert bad.name in refusal("sync", "stick", "--store", "new")
    with Store(tmp_path / "new") as new:
        assert new.classes() == {"a": 2}


def test_remotes_come_from_the_config_and_from_pairing(store, other, tmp_path):
    program("openssl")
    (config := tmp_path / "c.toml").write_text(
        '[[watcher]]\nstore = "store"\nsync.remotes = ["stick"]'
    )
    with Host(other, tmp_path) as host:
        assert (
            host.token not in teachbox("sync", host.link, "--pull-only", "--config", config).output
        )
        teach(store, "mine")
        teach(other, "theirs")
        teachbox("sync", "--config", config)
    assert (len(store.classes()), len(other.classes())) == (2, 1)
    assert list((tmp_path / "stick").iterdir())
    teachbox("sync", "--unpair", "--config", config)
    assert not paired(store)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["import", "missing"], "can't be read"),
        (["import", "."], "can't be read"),
        (["import", __file__], "not a teachbox bundle"),
        (["export", "file"], "no store"),
        (["sync", "typo"], "not there"),
        (["sync"], "Name a remote"),
        (["sync", "ftp://me:password@127.0.0.1/"], "A remote is"),
    ],
)
def test_a_failure_starts_no_store(arguments, words, tmp_path):
    assert words in (sentence := refusal(*arguments, "--store", "new"))
    assert "password" not in sentence
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("target", [".", "nowhere/file", "store/catalogue.sqlite"])
def test_an_export_replaces_nothing_that_matters(store, target):
    teach(store, "a")
    assert refusal("export", target, "--store", "store")
    store.verify()
