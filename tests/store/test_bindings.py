from tools.kit.stores import send, teach


def test_slots_follow_a_merge_and_its_undo(store):
    teach(store, "mug")
    store.bindings.bind("key:1", "mug")
    store.bindings.bind("key:2", "cup")
    store.rename("mug", "cup")
    assert store.bindings.follow("mug") == "cup"
    assert set(store.bindings.all().values()) == {"cup"}
    store.undo()
    assert store.bindings.all() == {"key:1": "mug", "key:2": "cup", "name:mug": "mug"}


def test_an_empty_class_can_be_renamed_and_unbound(store):
    store.bindings.bind("key:1", "class 1")
    assert store.rename("class 1", "mug") == 0
    assert store.bindings.all() == {"key:1": "mug"}
    store.bindings.unbind("key:1")
    store.undo()
    assert store.bindings.all() == {}


def test_slots_follow_a_swap_that_arrives_by_sync(store, other):
    teach(store, "a", 1)
    teach(store, "b", 2)
    send(store, other)
    assert [other.bindings.follow(name) for name in "ab"] == ["a", "b"]
    for old, new in ("a", "spare"), ("b", "a"), ("spare", "b"):
        store.rename(old, new)
    send(store, other)
    assert [other.bindings.follow(name) for name in "ab"] == ["b", "a"]


def test_a_merge_that_is_undone_elsewhere_parts_the_slots_again(store, other):
    teach(store, "mug", 5)
    teach(store, "cup", 1)
    send(store, other)
    assert [other.bindings.follow(name) for name in ("mug", "cup")] == ["mug", "cup"]
    store.rename("mug", "cup")
    send(store, other)
    assert set(other.bindings.all().values()) == {"cup"}
    store.undo()
    send(store, other)
    assert other.bindings.all() == {"name:mug": "mug", "name:cup": "cup"}


def test_a_device_that_taught_meanwhile_still_follows_the_rename(store, other):
    teach(store, "mug")
    send(store, other)
    teach(other, other.bindings.follow("mug"), 9)
    store.rename("mug", "cup")
    send(store, other)
    assert other.bindings.follow("mug") == "cup"


def test_a_new_device_finds_a_class_by_its_first_name(store, new_store):
    teach(store, "mug")
    store.rename("mug", "cup")
    store.rename("cup", "beaker")
    started_first, synced_first = new_store("one"), new_store("two")
    assert started_first.bindings.follow("mug") == "mug"
    for runner in started_first, synced_first:
        send(store, runner)
        assert runner.bindings.follow("mug") == "beaker"


def test_moving_a_mistaught_take_moves_no_slot_anywhere(store, other, new_store):
    take = teach(store, "mug")
    send(store, other)
    other.bindings.follow("mug")
    store.move("take", take.id, "pen")
    for runner in store, other, new_store("new"):
        send(store, runner)
        assert runner.bindings.follow("mug") == "mug"
