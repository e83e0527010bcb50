import io

import pytest

from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.live.class_list import ClassList
from teachbox.store import changeset_reader
from teachbox.sync.backup import export_chunks, import_bundle
from tools.kit.remotes import sync
from tools.kit.stores import all_bytes, contents, send, teach

CORNER = Region(0, 0, 0.2, 0.2)


def import_from(source, store, **options):
    return import_bundle(store, io.BytesIO(b"".join(export_chunks(source))), "file", **options)


def seen(store):
    classes = ClassList(store)
    return contents(store), classes.classes, classes.background, classes.keys(), store.region()


@pytest.mark.parametrize(
    ("summary", "edit"),
    [
        ("import a file", lambda store, other: import_from(other, store)),
        ("restore a backup", lambda store, other: import_from(other, store, restore=True)),
        ("set the region", lambda store, _: store.set_region(CORNER)),
        ('mark "mug" as background', lambda store, _: store.set_kind("mug", "background")),
        ('add class "pen"', lambda store, _: ClassList(store).add("pen")),
        ('forget class "empty"', lambda store, _: store.forget("label", "empty")),
        ('merge "mug" into "empty"', lambda store, _: store.rename("mug", "empty")),
        ('forget a take of "mug"', lambda s, _: s.forget("take", s.takes("mug")[0].id)),
        ('move a take of "mug" to "a"', lambda s, _: s.move("take", s.takes("mug")[0].id, "a")),
    ],
)
def test_undo_takes_back_just_the_last_edit(store, other, monkeypatch, summary, edit):
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 500)
    for label in "mug", "wall", "theirs":
        teach(other, label, region=CORNER)
    other.set_kind("wall", "background")
    ClassList(store).add("empty")
    teach(store, "mug")
    before = seen(store)
    edit(store, other)
    after = seen(store)
    assert after != before
    for step, state in [(store.undo, before), (store.redo, after)] * 2:
        preview = step(dry_run=True)
        assert preview.summary == summary
        assert step() == preview
        assert seen(store) == state


def test_only_an_edit_that_changes_something_ends_redo(store):
    teach(store, "mug", source="hash")
    teach(store, "pen")
    store.undo()
    teach(store, "mug", source="hash")
    store.rename("mug", "mug")
    store.set_kind("mug", "ordinary")
    assert store.next_summary(redo=True) == 'teach "pen"'
    teach(store, "key")
    with pytest.raises(InputError, match="nothing to redo"):
        store.redo()


def test_redo_yields_to_an_edit_from_elsewhere(store, other):
    teach(store, "a")
    store.rename("a", "b")
    store.undo()
    send(store, other)
    other.rename("a", "c")
    send(other, store)
    assert store.redo() == ('rename "a" to "b"', 0)
    assert store.classes() == {"c": 2}


@pytest.mark.parametrize("restore", [False, True])
@pytest.mark.parametrize("purge", [False, True])
def test_undoing_an_import_takes_nothing_from_the_files_owner(
    store, other, tmp_path, restore, purge
):
    teach(other, "theirs", media=b"a crop of theirs")
    import_from(other, store, restore=restore)
    store.undo()
    if purge:
        assert store.purge() == 2
        assert b"theirs" not in all_bytes(store.folder)
    assert sync(store, tmp_path / "stick").sent == 0
    send(store, other)
    assert other.classes() == {"theirs": 2}
    assert import_from(other, store) == 2
    assert contents(store) == contents(other)
    store.undo()
    assert store.classes() == {}


def test_the_undo_of_an_import_follows_it_where_sync_has_taken_it(
    store, other, new_store, tmp_path
):
    teach(source := new_store("source"), "theirs")
    import_from(source, store)
    for step, classes in (store.undo, {"theirs": 2}), (store.redo, {}), (store.undo, {"theirs": 2}):
        sync(store, tmp_path / "stick")
        sync(other, tmp_path / "stick")
        assert other.classes() == classes
        step()


def test_a_store_takes_its_region_once(store, other, new_store, tmp_path):
    teach(store, "a", 5)
    for device in store, other:
        sync(device, tmp_path / "stick")
    teach(stray := new_store("stray"), "a", 1, region=CORNER)
    sync(stray, tmp_path / "stick")
    for device in store, other, new_store("newcomer"):
        sync(device, tmp_path / "stick")
        assert device.region() == WHOLE_FRAME
        assert device.regions() == {WHOLE_FRAME: 5, CORNER: 1}
    assert stray.region() == CORNER


def test_undoing_a_first_import_gives_up_its_region(store, other):
    teach(other, "a", region=CORNER)
    import_from(other, store)
    assert store.region() == CORNER
    store.undo()
    assert store.region() == WHOLE_FRAME


def test_a_purge_keeps_the_history_that_needs_nothing_erased(store):
    teach(store, "mug")
    store.add_class("private name", "key:2")
    teach(store, "private name")
    store.set_kind("private name", "background")
    mixed = teach(store, "mug", 3)
    store.rename("mug", "cup")
    store.rename("private name", "private too")
    store.forget("label", "private too")
    store.forget("id", store.examples(mixed.id)[0].id)
    store.set_region(CORNER)
    store.undo()
    assert store.forgotten() == {"private too": 2, "cup": 1}
    assert store.purge() == 3
    assert b"private" not in all_bytes(store.folder)
    assert store.redo().summary == "set the region"
    assert [store.undo() for _ in range(4)] == [
        ("set the region", 0),
        ('rename "mug" to "cup"', 4),
        ('teach "mug"', 2),
        ('teach "mug"', 2),
    ]
    assert store.next_summary() is None


def test_a_purge_erases_a_name_that_only_history_holds(store):
    store.add_class("private, and never taught", "key:1")
    store.forget("label", "private, and never taught")
    store.move("take", teach(store, "private slip").id, "mug")
    teach(store, "private slip")
    store.forget("label", "private slip")
    store.purge()
    assert b"private" not in all_bytes(store.folder)
    assert store.undo() == ("teach an erased class", 2)
