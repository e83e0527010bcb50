import random

import pytest

from teachbox.errors import InputError, StoreError
from teachbox.store import changeset_reader, database, purge
from tools.kit.stores import all_bytes, contents, send, teach


@pytest.mark.parametrize("arrives_by_sync", [False, True])
def test_no_byte_is_left_in_any_file(store, other, arrives_by_sync):
    chance, secrets = random.Random(0), {}
    for _ in range(150):
        label, source, media = (chance.randbytes(size).hex() for size in (20, 16, 3000))
        take = teach(
            store, label, 3, media=media[: chance.randrange(64, 6000)].encode(), source=source
        )
        secrets[take.id] = [text.encode() for text in (label, source, media[:64], take.id)]
    for _, take, _, codes in contents(store).values():
        secrets[take].append(bytes.fromhex(codes))
    send(store, other)
    doomed = chance.sample(sorted(secrets), 75)
    for take in doomed:
        store.forget("take", take)
    inspected = other if arrives_by_sync else store
    (inspected.segment_folder / "derived").write_bytes(secrets[doomed[0]][-1])
    assert store.purge() == 225
    send(store, other)
    left = all_bytes(inspected.folder)
    for take, traces in secrets.items():
        assert [trace in left for trace in traces] == [take not in doomed] * len(traces)
    inspected.verify()


def test_a_purge_beats_a_later_undo_and_leaves_its_turn_blank(store, other):
    teach(store, "private name")
    store.forget("label", "private name")
    send(store, other)
    other.purge()
    store.undo()
    send(other, store)
    assert store.classes() == {}
    assert b"private name" not in all_bytes(store.folder)
    assert store.undo() == ("edit examples since purged", 0)
    with pytest.raises(InputError):
        other.undo()


def test_an_interrupted_purge_is_finished_by_the_next(store):
    teach(store, "private name", 1)
    (store.segment_folder / "derived").write_bytes(b"private name")
    store.forget("label", "private name")
    with store.database.writing() as db:
        purge.erase_forgotten(db)
    assert store.purge() == 0
    assert b"private name" not in all_bytes(store.folder)


def test_a_purge_that_a_reader_holds_up_says_so(new_store, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    store = new_store("store")
    teach(store, "a", media=b"private crop")
    store.forget("label", "a")
    with store.snapshot(), pytest.raises(StoreError, match="traces may remain"):
        store.purge()
    store.purge()
    assert b"private crop" not in all_bytes(store.folder)


def test_a_purge_ends_an_export_that_is_under_way(store, monkeypatch):
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 100)
    for label in "abc":
        teach(store, label)
    changesets = changeset_reader.pack_all(store, media=True)
    next(changesets)
    store.forget("label", "c")
    with store.database.writing() as db:
        purge.erase_forgotten(db)
    with pytest.raises(StoreError, match="purged meanwhile"):
        next(changesets)
    store.finish_purge()
