import io

import pytest
from msgspec.structs import replace

from teachbox.errors import InputError
from teachbox.live.class_list import ClassList
from teachbox.store.changeset import Changeset
from teachbox.store.kinds import is_mark
from teachbox.store.merge import merge
from teachbox.sync.backup import export_chunks, import_bundle
from tools.kit.remotes import sync
from tools.kit.stores import changeset_of, send, teach


def background(store, *named):
    return ClassList(store, background=named).background


@pytest.fixture(autouse=True)
def taught(store):
    teach(store, "mug")
    teach(store, "table")
    store.set_kind("table", "background")


def test_a_mark_syncs_and_so_does_its_undo(store, other, tmp_path):
    for expected, step in ({"table"}, store.undo), (set(), store.redo), ({"table"}, store.undo):
        sync(store, tmp_path / "stick")
        sync(other, tmp_path / "stick")
        assert background(other) == expected
        step()


def test_a_mark_is_backed_up_and_restored(store, other):
    backup = b"".join(export_chunks(store))
    assert import_bundle(other, io.BytesIO(backup), "backup") == 4
    assert background(other) == {"table"}
    store.rename("table", "desk")
    import_bundle(store, io.BytesIO(backup), "backup", restore=True)
    teach(store, "desk")
    assert background(store) == {"table"}


@pytest.mark.parametrize(
    ("old", "new", "silent"),
    [("table", "mug", set()), ("mug", "table", {"table"}), ("table", "desk", {"desk"})],
)
def test_a_rename_carries_the_kind_and_a_merge_keeps_the_targets(store, other, old, new, silent):
    send(store, other)
    store.rename(old, new)
    send(store, other)
    assert background(store) == background(other) == silent
    store.undo()
    send(store, other)
    assert background(store) == background(other) == {"table"}


def test_a_mark_made_during_a_merge_elsewhere_does_not_silence_the_target(store, other):
    teach(store, "wall")
    send(store, other)
    store.rename("wall", "mug")
    other.set_kind("wall", "background")
    send(store, other)
    send(other, store)
    teach(store, "wall")
    assert background(store) == background(other) == {"table"}


def test_a_configs_background_follows_a_rename_but_not_a_merge(store, other, new_store):
    teach(store, "wall")
    for step, silent in (("wall", "brick"), {"brick"}), (("brick", "mug"), set()):
        send(store, other)
        for device in store, other:
            background(device, "wall")
        store.rename(*step)
        for device in store, other, new_store(step[1]):
            send(store, device)
            assert background(device, "wall") & device.classes().keys() == silent | {"table"}


@pytest.mark.parametrize(
    "ending",
    [
        lambda store: store.forget("label", "table"),
        lambda store: (store.forget("label", "table"), store.purge()),
        lambda store: store.forget("take", store.takes("table")[0].id),
        lambda store: store.move("take", store.takes("table")[0].id, "mug"),
        lambda store: store.rename("table", "mug"),
    ],
)
def test_a_name_starts_afresh_once_its_class_is_gone(store, other, ending):
    send(store, other)
    ending(store)
    send(store, other)
    for device in store, other:
        teach(device, "table")
        assert background(device) == set()


def test_so_it_does_when_two_devices_each_forgot_a_part(store, other):
    second = teach(store, "table")
    send(store, other)
    store.forget("take", second.id)
    other.forget("take", other.takes("table")[-1].id)
    send(other, store)
    teach(store, "table")
    assert background(store) == set()


def test_an_empty_class_keeps_its_mark_when_it_is_taught_anywhere(store, other):
    store.add_class("wall")
    store.set_kind("wall", "background")
    send(store, other)
    for device in store, other:
        teach(device, "wall")
        assert background(device) == {"table", "wall"}


def test_a_later_versions_kind_is_passed_on(store, other):
    [mark] = (state for state in changeset_of(store).states if is_mark(state.id))
    later = replace(mark, label="polished", first_label="polished", label_stamp="1" * 28)
    merge(store, Changeset([later], {}))
    send(store, other)
    assert later in changeset_of(other).states
    assert other.kinds(["table"]) == {"table": "ordinary"}


def test_slips(store):
    with pytest.raises(InputError, match='no class "tabel"'):
        store.set_kind("tabel", "background")
    with pytest.raises(InputError, match="ordinary or background"):
        store.set_kind("mug", "quiet")
    assert store.undo().summary == 'mark "table" as background'
