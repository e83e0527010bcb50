import os
import random
import shutil
from itertools import count

import pytest
from msgspec.structs import replace

from teachbox.errors import ModelError, SyncError
from teachbox.store import Store, changeset_reader, remote_inventory
from teachbox.sync.storage import remote as storage_remote
from teachbox.sync.storage.folder import Folder
from teachbox.util.atomic_write import PARTIAL
from tools.kit.forged_bundles import payloads_of
from tools.kit.remotes import sync
from tools.kit.stores import MODEL, all_bytes, contents, killed_after, teach


@pytest.fixture
def stick(tmp_path):
    return tmp_path / "stick"


def unpacked(folder):
    return b"".join(b"".join(payloads_of(path.read_bytes())) for path in folder.iterdir())


def test_every_kind_of_edit_travels_and_nothing_echoes(store, other, stick):
    for edit in (
        lambda: teach(store, "a"),
        lambda: store.rename("a", "b"),
        lambda: store.forget("label", "b"),
        store.undo,
    ):
        edit()
        assert sync(store, stick).sent == 2
        counts = sync(other, stick)
        assert (counts.received, counts.sent) == (2, 0)
        assert contents(other) == contents(store)
    [codes, _] = [bytes.fromhex(codes) for *_, codes in contents(store).values()]
    assert unpacked(stick).count(codes) == 1


def test_examples_are_relayed_between_remotes(store, other, new_store, tmp_path):
    teach(store, "a")
    for device, remote in (store, "one"), (other, "one"), (other, "two"):
        sync(device, tmp_path / remote)
    assert sync(new_store("third"), tmp_path / "two").received == 2


def test_crops_stay_unless_asked_for_and_undone_takes_always(store, other, stick):
    take = teach(store, "a", media=b"kept crop")
    teach(store, "a", media=b"undone crop")
    store.undo()
    sync(store, stick)
    assert b"crop" not in unpacked(stick)
    sync(other, stick)
    sync(store, stick, media=True)
    sync(other, stick)
    assert [other.media(example.id) for example in other.examples(take.id)] == [b"kept crop"] * 2
    assert b"undone" not in unpacked(stick)


def test_a_pull_only_device_writes_nothing(store, other, stick):
    teach(store, "a")
    teach(other, "private")
    with pytest.raises(SyncError, match="not there"):
        sync(other, stick, pull_only=True)
    sync(store, stick)
    before = list(stick.iterdir())
    sync(other, stick, pull_only=True)
    other.forget("label", "a")
    other.purge()
    sync(other, stick, pull_only=True)
    assert list(stick.iterdir()) == before


def test_an_unmounted_remote_is_reported_and_an_emptied_one_refilled(store, other, stick):
    teach(store, "a")
    sync(store, stick)
    shutil.rmtree(stick)
    with pytest.raises(SyncError, match="not there"):
        sync(store, stick)
    assert not stick.exists()
    stick.mkdir()
    assert sync(store, stick).sent == 2
    sync(other, stick)
    assert store.classes() == other.classes() == {"a": 2}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])]
)
def test_a_bad_bundle_is_named_and_its_examples_are_sent_again(store, other, stick, damage):
    teach(store, "a")
    sync(store, stick)
    [bad] = stick.iterdir()
    teach(store, "b")
    sync(store, stick)
    bad.write_bytes(damage(bad.read_bytes()))
    os.utime(bad, (1, 1))
    for _ in range(2):
        [problem] = sync(other, stick).problems
        assert bad.name in problem
    assert other.classes() == {"b": 2}
    assert sync(store, stick).sent == 2
    sync(other, stick)
    assert other.classes() == {"b": 2, "a": 2}


def test_another_models_remote_is_refused_and_left_alone(store, new_store, stick):
    teach(store, "a")
    sync(store, stick)
    teach(foreign := new_store("foreign", replace(MODEL, name="yamnet", fingerprint="ff")), "b")
    with pytest.raises(ModelError, match=r"made-up.*yamnet.*migrate"):
        sync(foreign, stick)
    assert len(list(stick.iterdir())) == 1


def test_compaction_spares_a_new_device_the_history(store, other, stick):
    stick.mkdir()
    (stick / "backup.teachbox").write_bytes(b"not ours to read or delete")
    teach(store, "0")
    for number in range(50):
        store.rename(str(number), str(number + 1))
        sync(store, stick)
    assert len(list(stick.iterdir())) <= storage_remote.COMPACTION_THRESHOLD
    assert sync(other, stick).problems == []
    assert other.classes() == {"50": 2}
    assert (stick / "backup.teachbox").exists()


def test_repeats_among_full_bundles_are_compacted_too(store, stick, monkeypatch):
    for module in changeset_reader, remote_inventory:
        monkeypatch.setattr(module, "CHANGESET_BYTES", 2000)
    teach(store, "0", 60)
    for number in range(4):
        sync(store, stick)
        store.rename(str(number), str(number + 1))
    assert unpacked(stick).count(next(iter(contents(store))).encode()) == 2


def test_a_purge_reaches_the_remote_and_a_device_that_comes_back(store, other, stick):
    teach(store, "kept")
    before = contents(store)
    teach(store, "private name", media=b"private crop")
    doomed = [bytes.fromhex(row[-1]) for key, row in contents(store).items() if key not in before]
    sync(store, stick, media=True)
    sync(other, stick)
    [stale] = [(path, path.read_bytes()) for path in stick.iterdir()]
    (stick / f".left-by-a-kill{PARTIAL}").write_bytes(stale[1])
    store.forget("label", "private name")
    store.purge()
    sync(store, stick)
    assert not any(trace in unpacked(stick) for trace in [b"private", *doomed])
    stale[0].write_bytes(stale[1])  # as a late upload, or a mirroring tool, might
    sync(other, stick)
    everywhere = unpacked(stick) + all_bytes(other.folder)
    assert not any(trace in everywhere for trace in [b"private", *doomed])
    assert contents(other) == before


def test_a_reader_lists_again_when_a_bundle_is_compacted_away(store, other, stick, monkeypatch):
    for _ in range(storage_remote.COMPACTION_THRESHOLD):
        teach(store, "a", 1)
        sync(store, stick)
    listing = Folder.listing
    calls = count()

    def listing_then_compaction(folder, **options):
        listed = listing(folder, **options)
        if next(calls) == 1:
            teach(store, "a", 1)
            sync(store, stick)
        return listed

    monkeypatch.setattr(Folder, "listing", listing_then_compaction)
    assert sync(other, stick).received == storage_remote.COMPACTION_THRESHOLD + 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_kills_leave_stores_and_remote_whole(tmp_path, stick, monkeypatch):
    def work(report):
        report("started")
        with Store(tmp_path / "a", MODEL) as teacher, Store(tmp_path / "b", MODEL) as learner:
            while True:
                report(teach(teacher, "a", 3).id)
                sync(teacher, stick)
                sync(learner, stick)

    monkeypatch.setattr(storage_remote, "COMPACTION_THRESHOLD", 3)
    chance, confirmed = random.Random(0), set()
    for _ in range(60):
        confirmed.update(killed_after(chance.uniform(0, 0.06), work)[1:])
        with Store(tmp_path / "b", MODEL) as learner:
            assert {take.size for take in learner.takes("a")} <= {3}
    for name in "abc":
        with Store(tmp_path / name, MODEL) as store:
            assert sync(store, stick).problems == []
            store.verify()
            assert confirmed <= {take.id for take in store.takes("a") if take.size == 3}
    assert confirmed
