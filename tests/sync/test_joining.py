"""A new device joins others whose stores have `mobilenet` without its patches."""

import shutil
from pathlib import Path

import pytest

import teachbox
from teachbox.errors import ModelError
from teachbox.store import Store
from tests.drawn import view, views
from tests.needs import program
from tools.kit import command
from tools.kit.remotes import Host, sync

FIXTURES = Path(__file__).parents[1] / "store" / "format1"
CLASSES = {"mug": 2, "apple": 2, "key": 2}


@pytest.fixture
def old():
    shutil.copytree(FIXTURES / "mobilenet", "old")
    with teachbox.open("old", "mobilenet") as box:
        sync(box.store, Path("folder"))
        yield box


def by_folder(new, old):
    sync(new.store, Path("folder"))


def by_another_process(new, old):
    command.teachbox("import", FIXTURES / "mobilenet.teachbox", "--store", "new")


def by_calling(new, old):
    program("openssl")
    with Host(old.store, Path()) as host:
        sync(new.store, host.link)


def by_being_called(new, old):
    by_calling(old, new)


@pytest.mark.parametrize("join", [by_folder, by_another_process, by_calling, by_being_called])
def test_a_box_that_is_open_takes_their_model_and_goes_on(old, join):
    with teachbox.open("new", "mobilenet") as new:
        assert new.store.model != old.store.model
        join(new, old)
        new.teach("clock", views("clock"))
        assert new.store.model == old.store.model
        assert new.classes() == CLASSES | {"clock": 4}
        assert new.classify(view("clock", 9)).label == "clock"
        new.verify()
        for box in new, old:
            sync(box.store, Path("folder"))
    assert old.classify(view("clock", 9)).label == "clock"


@pytest.mark.parametrize("named", [[], ["--model", "mobilenet"]])
def test_the_command_starts_a_store_with_their_model(old, named):
    command.teachbox("sync", "folder", "--store", "new", *named)
    with Store(Path("new")) as new:
        assert (new.model, new.classes()) == (old.store.model, CLASSES)


@pytest.mark.parametrize("erased", [False, True])
def test_a_store_that_was_ever_taught_keeps_its_patches(old, erased):
    with teachbox.open("new") as new:
        new.teach("clock", view("clock"))
        if erased:
            new.forget("clock")
            new.purge()
    with Store(Path("new")) as store:
        with pytest.raises(ModelError, match="mobilenet"):
            sync(store, Path("folder"))
        assert store.model.dimension > old.store.model.dimension
