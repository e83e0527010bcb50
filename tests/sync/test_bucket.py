import io
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from teachbox.errors import SyncError
from teachbox.store.changeset import Changeset
from teachbox.sync.bundle import small_bundle
from teachbox.sync.storage import remote
from teachbox.sync.storage.base import new_bundle_name
from teachbox.sync.storage.s3 import Bucket
from tests.needs import program
from tools.kit.forged_bundles import payloads_of
from tools.kit.ports import free_port
from tools.kit.remotes import BUCKET, KEYS, Meter, seaweed, sync
from tools.kit.stores import MODEL, changeset_of, contents, teach


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweed(program("weed"), tmp_path_factory.mktemp("s3")) as (port, client):
        yield port, client


@pytest.fixture
def client(server):
    return server[1]


@pytest.fixture
def meter(server, monkeypatch):
    with closing(Meter(server[0])) as meter:
        monkeypatch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
        for name, value in {**KEYS, "AWS_ENDPOINT_URL": f"http://127.0.0.1:{meter.port}"}.items():
            monkeypatch.setenv(name, value)
        yield meter


@pytest.fixture
def prefix():
    return f"shop floor/{secrets.token_hex(4)}/"


@pytest.fixture
def spec(meter, prefix):
    return f"s3://{BUCKET}/{prefix}"


def keys(client, prefix):
    return [entry.object_name for entry in client.list_objects(BUCKET, prefix)]


def test_edits_travel_and_a_purge_erases_the_objects(store, other, spec, client, prefix):
    teach(store, "kept")
    teach(store, "private")
    sync(store, spec)
    assert sync(other, spec).received == 4
    other.forget("label", "private")
    other.purge()
    sync(other, spec)
    sync(store, spec)
    assert store.classes() == {"kept": 2}
    for key in set(keys(client, prefix)) - {f"{prefix}HEAD"}:
        assert b"private" not in b"".join(payloads_of(client.get_object(BUCKET, key).data))


def test_more_than_1000_objects_arrive_and_are_compacted(store, other, spec, meter, client, prefix):
    teach(store, "a", 1050)
    states, bodies = changeset_of(store)
    for state in states:
        data = small_bundle(MODEL, Changeset([state], {state.id: bodies[state.id]}))
        client.put_object(BUCKET, prefix + new_bundle_name(), io.BytesIO(data), len(data))
    assert sync(other, spec).received == 1050
    assert contents(other) == contents(store)
    assert len(keys(client, prefix)) == 2
    meter.take()
    sync(other, spec)
    moved, requests = meter.take()
    assert moved < 3000
    assert requests <= 2


def test_devices_that_teach_and_compact_at_once_converge(new_store, spec, monkeypatch):
    def work(store):
        for _ in range(5):
            teach(store, store.folder.name)
            assert sync(store, spec).problems == []

    monkeypatch.setattr(remote, "COMPACTION_THRESHOLD", 4)
    stores = list(map(new_store, "abcde"))
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(work, stores))
    for store in stores:
        sync(store, spec)
        assert store.classes() == dict.fromkeys("abcde", 10)


def test_an_upload_that_was_never_announced_is_announced_later(store, other, spec, monkeypatch):
    def drop(_):
        raise SyncError("The link dropped.")

    for label in "ab":
        teach(store, label)
        if label == "a":
            sync(store, spec)
            sync(other, spec)
    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "announce", drop)
        with pytest.raises(SyncError):
            sync(store, spec)
    sync(store, spec)
    assert sync(other, spec).received == 2


def test_an_object_deleted_by_hand_is_back_within_a_day(store, spec, client, prefix, monkeypatch):
    teach(store, "a")
    sync(store, spec)
    client.remove_object(BUCKET, next(key for key in keys(client, prefix) if "HEAD" not in key))
    monkeypatch.setattr(remote, "_DAY", 1)
    assert sync(store, spec).sent == 2


def test_a_compacted_bundle_is_not_downloaded_again(new_store, spec, meter):
    store, other = (new_store(name, replace(MODEL, tap_sizes=(2000,))) for name in "ab")
    teach(store, "a", 400)
    sync(store, spec)
    meter.take()
    sync(other, spec)
    assert 2000 < meter.take()[0] / 400 < 2100
    store.forget("id", next(iter(contents(store))))
    store.purge()
    sync(store, spec)
    meter.take()
    assert sync(other, spec).received == 1
    assert meter.take()[0] < 50_000


@pytest.mark.parametrize("size", [0, 1, 32_767, 32_768, 32_769, 100_000])
def test_objects_of_any_size_are_read_exactly(spec, size):
    with closing(Bucket(spec, None)) as bucket:
        bucket.put("object", data := secrets.token_bytes(size))
        with bucket.open("object") as stream:
            assert stream.read(200_000) == data
            assert stream.read(1) == b""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, "SignatureDoesNotMatch"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:{closed}"}, "does not answer"),
        ({"AWS_ENDPOINT_URL": "http://me:wrong-secret@127.0.0.1:{closed}"}, "endpoint looks like"),
    ],
)
def test_failures_are_plain_and_hold_no_secret(store, spec, monkeypatch, change, message):
    for name, value in change.items():
        monkeypatch.setenv(name, value.format(closed=free_port()))
    with pytest.raises(SyncError, match=message) as failure:
        sync(store, spec)
    assert "wrong-secret" not in str(failure.value)


@pytest.mark.parametrize("bucket", ["no-such-bucket", "", "Not A Name", "key:wrong-secret@fleet"])
def test_a_wrong_bucket_is_reported(store, meter, bucket):
    teach(store, "a")
    with pytest.raises(SyncError) as failure:
        sync(store, f"s3://{bucket}")
    assert "wrong-secret" not in str(failure.value)
    assert store.classes() == {"a": 2}


def test_without_keys_no_socket_is_opened_to_look_for_some(monkeypatch, tmp_path):
    for name in *KEYS, "AWS_ACCESS_KEY", "AWS_SECRET_KEY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    for name in "socket", "getaddrinfo":
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("it went to the network"))
    with pytest.raises(SyncError, match="no S3 keys"):
        Bucket("s3://fleet", None)
