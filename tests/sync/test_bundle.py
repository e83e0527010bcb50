import io
import random
import struct
import tracemalloc
from contextlib import suppress

import pytest
from msgspec.structs import replace

from teachbox.errors import ModelError, SyncError
from teachbox.store import changeset_reader
from teachbox.sync.backup import export_chunks, import_bundle
from tools.kit.forged_bundles import forge, payloads_of, with_value
from tools.kit.stores import MODEL, changeset_of, contents, send, teach

STATE, BODY = (1, 0, 0), (2, 0)


def exported(store, **options):
    return b"".join(export_chunks(store, **options))


def imported(store, data, **options):
    return import_bundle(store, io.BytesIO(data), "x.teachbox", **options)


@pytest.fixture
def bundle(store):
    teach(store, "mug", 2, media=b"crop")
    return exported(store)


def test_a_backup_of_many_changesets_comes_back_whole(store, other, monkeypatch):
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 1000)
    takes = [teach(store, label, 7, media=label.encode(), views=2) for label in "cab"]
    store.forget("take", teach(store, "gone", media=b"forgotten crop").id)
    store.set_setting("peers", {"a secret": False})
    data = exported(store)
    assert len(payloads_of(data)) > 7
    assert not any(b"secret" in p or b"forgotten crop" in p for p in payloads_of(data))
    assert [imported(other, data), imported(other, data)] == [23, 0]
    assert contents(other) == contents(store)
    assert list(other.classes()) == list("cab")
    assert other.takes("a") == store.takes("a")
    assert other.media(other.examples(takes[0].id)[0].id) == b"c"


def test_an_empty_store_and_one_without_media(store, other):
    assert imported(other, exported(store)) == 0
    take = teach(store, "a", media=b"crop")
    assert imported(other, exported(store, media=False)) == 2
    assert not any(example.has_media for example in other.examples(take.id))


def test_only_a_restore_brings_back_what_was_forgotten(store, other):
    for label in "abc":
        teach(store, label)
    data = exported(store)
    store.bindings.bind("key:1", "b")
    store.forget("label", "c")
    store.purge()
    store.forget("label", "a")
    store.rename("b", "renamed")
    teach(store, "new")
    send(store, other)
    assert imported(store, data) == 0
    assert imported(store, data, restore=True) == 4
    send(store, other)
    assert other.classes() == {"a": 2, "b": 2, "new": 2}
    assert store.bindings.all() == {"key:1": "b"}
    assert store.undo().summary == "restore a backup"
    assert store.classes() == {"renamed": 2, "new": 2}


def test_a_restore_on_a_new_device_beats_deletions_it_has_not_heard_of(store, other, bundle):
    for label in "abc":
        teach(store, label)
    store.forget("label", "mug")
    imported(other, bundle, restore=True)
    send(store, other)
    assert other.classes()["mug"] == 2


def test_every_cut_and_every_altered_byte_is_refused_whole(store, other, monkeypatch):
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 200)
    teach(store, "a", 1)
    teach(store, "b", 1)
    data = exported(store)
    cut = [data[:size] for size in range(len(data))]
    altered = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for damaged in [*cut, *altered, data + b"\0"]:
        with pytest.raises(SyncError, match=r"x\.teachbox"):
            imported(other, damaged)
    assert other.latest_change().sequence == 0


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((0, "tap_sizes"), []),
        ((0, "tap_sizes"), [20, -4]),
        ((0, "tap_sizes"), [2**40]),
        ((0, "name"), "\x1b[2J"),
        ((0, "medium"), "smell"),
        ((*STATE, 0), "../" + "0" * 29),
        ((*STATE, 0), "0" * 32 + "\n"),
        ((*STATE, 1), ""),
        ((*STATE, 1), "a\nb"),
        ((*STATE, 1), "x" * 201),
        ((*STATE, 1), 7),
        ((*STATE, 2), "\0"),
        ((*STATE, 3), "f" * 28),
        ((*STATE, 3), ""),
        ((*STATE, 5), ""),
        ((*STATE, 6), 0),
        ((*STATE, 7), False),
        ((1, 1), False),
        ((*BODY, 2), 2**62),
        ((*BODY, 3), "0,0,2,2"),
        ((*BODY, 3), "nan,0,1,1"),
        ((*BODY, 4), "\x1b"),
        ((*BODY, 5), struct.pack("<4f", float("nan"), 0, 1, 1) + bytes(16)),
        ((*BODY, 5), struct.pack("<4f", 0, 0, 3e38, 1) + b"\xff" * 16),
        ((*BODY, 5), bytes(31)),
        ((2,), []),
    ],
)
def test_sound_checksums_carry_no_poison(other, bundle, path, value):
    with pytest.raises(SyncError, match="is damaged") as refusal:
        imported(other, with_value(bundle, path, value))
    assert str(refusal.value).isprintable()
    assert other.latest_change().sequence == 0
    assert imported(other, forge(payloads_of(bundle))) == 2


def test_an_example_listed_twice_is_refused(store, other, bundle):
    twice = with_value(bundle, (1, 0, 1, 0), changeset_of(store).states[0].id)
    with pytest.raises(SyncError, match="listed twice"):
        imported(other, twice)


def test_huge_claims_are_refused_in_bounded_memory(other, bundle):
    model, states, _ = payloads_of(bundle)
    claims = [
        forge([model, states, bytes(100 << 20)]),
        forge([model, b"\x92\xdd\xff\xff\xff\xff"]),
        forge([model, b"\x91" * 100_000]),
        forge([b"\x81\xa9tap_sizes\xdd\xff\xff\xff\xff"]),
        bundle[:12] + b"\xff" * 100,
    ]
    tracemalloc.start()
    try:
        for claim in claims:
            with pytest.raises(SyncError, match="is damaged"):
                imported(other, claim)
        assert tracemalloc.get_traced_memory()[1] < 110e6
    finally:
        tracemalloc.stop()


def test_other_models_formats_and_files_are_named(new_store, other, bundle):
    foreign = new_store("foreign", replace(MODEL, name="whisper", fingerprint="ffff"))
    with pytest.raises(ModelError, match=r"made-up \(01234567\).*whisper \(ffff\).*migrate"):
        imported(foreign, bundle)
    with pytest.raises(SyncError, match="newer teachbox"):
        imported(other, bundle[:11] + b"\2" + bundle[12:])
    with pytest.raises(SyncError, match="not a teachbox bundle"):
        imported(other, b"PK\3\4 a zip file")


def test_smoke_fuzz_leaves_a_store_that_can_be_passed_on(other, new_store, bundle):
    chance, accepted = random.Random(0), 0
    for _ in range(1500):
        payloads = list(map(bytearray, payloads_of(bundle)))
        for _ in range(chance.randint(1, 3)):
            payload = chance.choice(payloads)
            at = chance.randrange(len(payload))
            payload[at : at + chance.choice([0, 1, 1, 1, 4])] = chance.randbytes(1)
        with suppress(SyncError, ModelError):
            imported(other, forge(payloads))
            accepted += 1
    assert 20 < accepted < 1000
    other.verify()
    imported(third := new_store("third"), exported(other))
    assert contents(third) == contents(other)
