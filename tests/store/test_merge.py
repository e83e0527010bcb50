from itertools import permutations

from msgspec.structs import replace

from teachbox.store.changeset import Changeset, checked_states
from teachbox.store.clock import LAST_COUNTER
from teachbox.store.merge import merge_within
from tools.kit.stores import changeset_of, contents, send, teach


def receive(store, changeset):
    with store.database.writing() as db:
        return merge_within(store, db, changeset)


def test_order_and_repeats_make_no_difference(store, new_store):
    teach(store, "a")
    teach(store, "b")
    changesets = [changeset_of(store)]
    store.rename("a", "c")
    changesets.append(Changeset([replace(s, size=0) for s in changeset_of(store).states], {}))
    store.forget("label", "b")
    store.purge()
    changesets.append(Changeset([s for s in changeset_of(store).states if s.purged], {}))
    for number, order in enumerate(permutations(changesets)):
        receiver = new_store(str(number))
        for changeset in order:
            receive(receiver, changeset)
        assert contents(receiver) == contents(store)
        change = receiver.latest_change()
        assert not any(receive(receiver, changeset) for changeset in order)
        assert receiver.latest_change() == change


def test_a_rename_does_not_bring_back_what_was_forgotten_meanwhile(store, other):
    teach(store, "a")
    send(store, other)
    other.forget("label", "a")
    store.rename("a", "b")
    store.rename("b", "c")
    send(store, other)
    send(other, store)
    assert store.classes() == other.classes() == {}
    other.undo()
    assert other.classes() == {"c": 2}


def test_undo_is_of_this_devices_own_action_and_yields_to_later_edits(store, other):
    teach(store, "a")
    store.rename("a", "b")
    send(store, other)
    other.rename("b", "c")
    teach(other, "theirs")
    send(other, store)
    assert store.undo() == ('rename "a" to "b"', 0)
    assert store.undo() == ('teach "a"', 2)
    send(store, other)
    assert other.classes() == store.classes() == {"theirs": 2}


def test_a_crop_can_follow_its_example(store, other):
    [example] = store.examples(teach(store, "a", 1, media=b"crop").id)
    states, bodies = changeset_of(store)
    bare = replace(bodies[example.id], media=b"")
    receive(other, Changeset([replace(states[0], size=bare.size, media=False)], {example.id: bare}))
    assert other.media(example.id) is None
    assert send(store, other) == 1
    assert other.media(example.id) == b"crop"


def test_a_huge_stamp_can_be_overruled_and_spoils_no_other(store, other):
    teach(store, "a", 1)
    [state], bodies = changeset_of(store)
    stamp = f"{LAST_COUNTER - 5:012x}" + "f" * 16
    receive(other, Changeset([replace(state, label_stamp=stamp, deleted_stamp=stamp)], bodies))
    send(other, store)
    other.rename("a", "b")
    for _ in range(10):
        teach(other, "c", 1)
    checked_states(changeset_of(other).states)
    send(other, store)
    assert store.classes() == {"b": 1, "c": 10}
    assert other.latest_change().clock < LAST_COUNTER * 0.6
