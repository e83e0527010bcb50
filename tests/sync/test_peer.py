import dataclasses
import logging
import shutil

import msgspec
import pytest
from msgspec.structs import replace

from teachbox.errors import ModelError, SyncError
from teachbox.store import changeset_reader
from teachbox.sync import background
from teachbox.sync.background import Syncer, back_off
from teachbox.sync.peer import pairing
from teachbox.sync.peer.protocol import Reply, Request
from teachbox.sync.peer.server import answer
from teachbox.sync.settings import SyncSettings
from teachbox.sync.state import SyncState
from tests.needs import program
from tools.kit.forged_bundles import payloads_of
from tools.kit.remotes import Host, sync
from tools.kit.stores import MODEL, all_bytes, contents, teach
from tools.kit.waiting import eventually


@pytest.fixture
def host(other, tmp_path):
    program("openssl")
    with Host(other, tmp_path) as host:
        yield host


def has_media(store, take):
    return {example.has_media for example in store.examples(take.id)} == {True}


def test_edits_travel_both_ways_in_many_changesets(store, other, host, monkeypatch):
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 1000)
    teach(store, "mine", 30)
    teach(other, "theirs", 20, media=b"private crop")
    counts = sync(store, host.link)
    assert (counts.received, counts.sent) == (20, 30)
    other.rename("mine", "ours")
    store.forget("label", "theirs")
    store.purge()
    sync(store, host.link)
    assert store.classes() == other.classes() == {"ours": 30}
    assert b"private crop" not in all_bytes(other.folder)
    sync(store, host.link)
    host.request_sizes.clear()
    sync(store, host.link)
    assert len(host.request_sizes) == 1


def test_each_side_decides_whether_its_crops_leave(store, other, host):
    mine, theirs = teach(store, "a", media=b"crop"), teach(other, "b", media=b"crop")
    sync(store, host.link)
    assert (has_media(other, mine), has_media(store, theirs)) == (False, False)
    sync(store, host.link, media=True)
    assert (has_media(other, mine), has_media(store, theirs)) == (True, False)
    want = Request(wants=[(other.examples(theirs.id)[0].id, True, True)])
    reply = msgspec.msgpack.decode(
        answer(other, host.settings, msgspec.msgpack.encode(want)), type=Reply
    )
    assert b"crop" not in b"".join(payloads_of(reply.bundle))
    host.settings = SyncSettings(media=True)
    sync(store, host.link)
    assert has_media(store, theirs)


def test_nothing_leaves_a_pull_only_side(store, other, host):
    teach(store, "mine")
    teach(other, "theirs")
    host.settings = SyncSettings(pull_only=True)
    sync(store, host.link, pull_only=True)
    assert (store.classes(), other.classes()) == ({"mine": 2}, {"theirs": 2})
    sync(store, host.link)
    assert (len(store.classes()), len(other.classes())) == (1, 2)


def test_a_host_restored_from_an_old_copy_catches_up(store, other, host, new_store, tmp_path):
    teach(other, "old")
    shutil.copytree(other.folder, tmp_path / "copy")
    teach(store, "mine")
    teach(other, "lost")
    sync(store, host.link)
    host.store = new_store("copy")
    for _ in range(5):
        teach(host.store, "new", 1)
    sync(store, host.link)
    assert contents(host.store) == contents(store)
    assert len(store.classes()) == 4


def test_the_token_is_never_sent_to_another_certificate(store, host):
    with pytest.raises(SyncError, match="certificate") as failure:
        sync(store, dataclasses.replace(host.link, fingerprint="0" * 64))
    assert host.request_sizes == []
    assert host.token not in str(failure.value) + repr(host.link)


def test_refusals_are_plain(store, host, new_store):
    teach(foreign := new_store("foreign", replace(MODEL, name="yamnet", fingerprint="ff")), "a")
    with pytest.raises(ModelError, match=r"made-up.*yamnet"):
        sync(foreign, host.link)
    with pytest.raises(SyncError, match="incomplete"):
        sync(store, str(host.link).replace(host.fingerprint, "abc"))
    assert b"malformed" in answer(store, host.settings, b"\xc1 nonsense")
    host.token = "revoked"
    with pytest.raises(SyncError, match="pair again"):
        sync(store, host.link)


def test_a_running_device_takes_up_and_drops_a_pairing(store, other, host):
    teach(store, "private")
    with Syncer(store, SyncSettings(), (states := []).append) as syncer:
        pairing.pair(store, host.link, pull_only=True)
        teach(other, "theirs")
        eventually(lambda: syncer.state == SyncState("synced", received=2))
        assert other.classes() == {"theirs": 2}
        pairing.unpair(store)
        eventually(lambda: syncer.state.status == "off")
    assert [state.status for state in states] == ["syncing", "synced", "off"]
    with Syncer(other, SyncSettings(), states.append) as syncer:
        eventually(lambda: syncer.state.status == "serving")


def test_a_failing_remote_is_logged_once_and_recovers(store, other, tmp_path, monkeypatch, caplog):
    failures = []
    monkeypatch.setattr(background, "back_off", lambda count, _: failures.append(count) or 0.01)
    stick, share = tmp_path / "unmounted" / "stick", tmp_path / "share"
    share.mkdir()
    settings = SyncSettings((str(stick), str(share)), interval=3600)
    with caplog.at_level(logging.WARNING), Syncer(store, settings, lambda _: None) as syncer:
        eventually(lambda: len(failures) > 2)
        assert "not there" in str(syncer.state)
        teach(store, "a")
        eventually(lambda: sync(other, share).received)
        stick.mkdir(parents=True)
        eventually(lambda: syncer.state == SyncState("synced", sent=4))
    assert failures[:3] == [1, 2, 3]
    assert len(caplog.records) == 1


def test_back_off_doubles_up_to_a_limit():
    assert 1 <= back_off(1, 900) <= 2
    assert 16 <= back_off(5, 900) <= 32
    assert 450 <= back_off(10_000, 900) <= 900
