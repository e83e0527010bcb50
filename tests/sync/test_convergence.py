"""Five devices do everything at random, and must end up as one."""

import io
import os
import random
import shutil
import time
from contextlib import suppress

import msgspec
import numpy as np
import pytest

import teachbox
from teachbox.core.kind import KINDS
from teachbox.errors import InputError, SyncError
from teachbox.extractors import load
from teachbox.store import Store, changeset_reader
from teachbox.store.database import Database
from teachbox.sync.background import sync_once
from teachbox.sync.backup import export_chunks, import_bundle
from teachbox.sync.bundle import BundleReader
from teachbox.sync.peer.client import Peer
from teachbox.sync.peer.pairing import PairingLink
from teachbox.sync.peer.protocol import Reply
from teachbox.sync.peer.server import answer
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from teachbox.sync.storage import remote as storage_remote
from teachbox.sync.storage.folder import Folder
from tools.kit.remotes import sync
from tools.kit.stores import contents, teach

MODEL = load("vectors:8").identity
STAMPED = (
    "SELECT id, deleted_stamp, deleted, purged FROM examples WHERE id NOT LIKE '000000000000%'"
)
EDITS = [
    *["teach"] * 4,
    *["forget", "undo"] * 2,
    "rename",
    "move",
    "mark",
    "redo",
    "import",
    "purge",
]


class Unreliable(Folder):
    """Before any call, the link may drop or another device may get a whole sync in."""

    def __init__(self, path, meddle):
        super().__init__(path)
        for name in "announce", "listing", "open", "put", "delete":
            call = getattr(self, name)
            setattr(self, name, lambda *a, call=call, **k: meddle() or call(*a, **k))


class Neighbour(Peer):
    """A paired device, without the HTTPS in between."""

    def __init__(self, fleet, number, meddle=lambda: None):
        super().__init__(PairingLink(f"device {number}", "0" * 64, "token"), SyncSettings())
        self._host, self._meddle = fleet.stores[number], meddle

    def _call(self, request):
        self._meddle()
        reply = answer(self._host, SyncSettings(), msgspec.msgpack.encode(request))
        return msgspec.msgpack.decode(reply, type=Reply)


class Fleet:
    def __init__(self, root, chance):
        self.root, self.chance = root, chance
        self.stores = [Store(root / str(number), MODEL) for number in range(5)]
        self.remotes = [root / "bucket", root / "stick"]
        self.busy = set()
        self.verdicts = {}  # for each example, (stamp, deleted) of the edit that should win
        self.edits = {}  # and, with no reference to stamps, whether each edit left it alive
        self.purged = set()
        self.imported = set()  # undoing that need take nothing from other devices

    def edit(self, store):
        before, pick = contents(store), self.chance.choice
        example = pick(list(before)) if before else None
        match pick(EDITS) if example else "teach":
            case "teach":
                teach(store, pick("abcd"), pick([1, 3]))
            case "rename":
                store.rename(before[example][0], pick("abcd"))
            case "move":
                store.move("id", example, pick("abcd"))
            case "forget":
                store.forget(*pick([("id", example), ("take", before[example][1])]))
            case "undo":
                with suppress(InputError):
                    store.undo()
            case "redo":
                with suppress(InputError):
                    store.redo()
            case "mark":
                store.set_kind(before[example][0], pick(KINDS))
            case "import":
                self.import_into(store, b"".join(export_chunks(pick(self.stores))))
            case "purge":
                store.purge()
        after = contents(store)
        for example in before.keys() ^ after.keys():
            self.edits.setdefault(example, []).append(example in after)
        with store.database.reading() as db:
            for example, stamp, deleted, purged in db.execute(STAMPED):
                self.verdicts[example] = max(self.verdicts.get(example, ("", 0)), (stamp, deleted))
                self.purged |= {example} if purged else set()

    def import_into(self, store, export):
        before = contents(store)
        import_bundle(store, io.BytesIO(export), "export")
        self.imported |= before.keys() ^ contents(store).keys()

    def partial_sync(self, store, remote):
        def meddle():
            if self.chance.random() < 0.04:
                raise SyncError("The link dropped.")
            if self.chance.random() < 0.1 and len(self.busy) < 3:
                writer = self.chance.choice([s for s in self.stores if s not in self.busy])
                self.edit(writer)
                self.partial_sync(writer, remote)

        self.busy.add(store)
        with suppress(SyncError):
            if isinstance(remote, int):
                sync_once(store, Neighbour(self, remote, meddle), SyncCounts())
            else:
                sync_once(
                    store,
                    storage_remote.StorageRemote(Unreliable(remote, meddle), SyncSettings()),
                    SyncCounts(),
                )
        self.busy.remove(store)

    def replace(self, number, rebuild):
        """What only the old disk held is gone with it, so it syncs first."""
        old = self.stores[number]
        sync(old, self.remotes[0])
        old.close()
        shutil.rmtree(old.folder)
        rebuild(old.folder)
        self.stores[number] = Store(old.folder)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    def connect(*arguments, durable=Database._connect, **options):
        db = durable(*arguments, **options)
        db.execute("PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(Database, "_connect", connect)
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEACHBOX_TEST_SEEDS", "8"))))
def test_five_devices_converge(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr("secrets.token_hex", lambda size: chance.randbytes(size).hex())
    monkeypatch.setattr(storage_remote, "COMPACTION_THRESHOLD", 3)
    monkeypatch.setattr(changeset_reader, "CHANGESET_BYTES", 3000)
    fleet, now = Fleet(tmp_path, chance), time.time()

    def restore_export(folder):
        with Store(folder, BundleReader(io.BytesIO(export), "export").model) as store:
            fleet.import_into(store, export)

    for step in range(120):
        with monkeypatch.context() as patch:
            wrong = chance.choice([0, now, now, now - 1e8, now + 1e9])
            patch.setattr(time, "time", lambda wrong=wrong: wrong)
            store = chance.choice(fleet.stores)
            if chance.random() < 0.55:
                fleet.edit(store)
            else:
                fleet.partial_sync(store, chance.choice([*fleet.remotes, chance.randrange(5)]))
        if step == 30:
            shutil.copytree(fleet.stores[0].folder, tmp_path / "image")
            export = b"".join(export_chunks(fleet.stores[1]))
        elif step == 50:
            fleet.replace(2, lambda folder: shutil.copytree(fleet.stores[3].folder, folder))
        elif step == 70:
            fleet.replace(0, lambda folder: shutil.copytree(tmp_path / "image", folder))
        elif step == 90:
            fleet.replace(1, restore_export)

    if seed % 2:  # pairing must converge without the remotes' help
        for store in fleet.stores * 2:
            sync_once(store, Neighbour(fleet, 0), SyncCounts())
        assert all(contents(store) == contents(fleet.stores[0]) for store in fleet.stores)
    for _ in range(2):
        for store in fleet.stores:
            assert not any(sync(store, remote).problems for remote in fleet.remotes)
    for remote in fleet.remotes:
        fleet.stores.append(newcomer := Store(remote.with_suffix(".new"), MODEL))
        sync(newcomer, remote)

    final = contents(fleet.stores[0])
    kinds = fleet.stores[0].kinds("abcd")
    assert len(final) > 10
    assert (
        final.keys()
        == {key for key, (_, gone) in fleet.verdicts.items() if not gone} - fleet.purged
    )
    for example in fleet.edits.keys() - fleet.imported:
        edits = fleet.edits[example]
        if all(edits):
            assert example in final, "nobody deleted it"
        elif not any(edits[1:]):
            assert example not in final, "nobody asked for it back"
    probes, answers = np.random.default_rng(seed).random((5, 8), np.float32), []
    for store in fleet.stores:
        assert contents(store) == final
        assert store.kinds("abcd") == kinds
        store.close()
        with teachbox.open(store.folder) as box:
            box.refit()
            answers.append([(p.label, p.best, dict(p.scores)) for p in map(box.classify, probes)])
    assert all(each == answers[0] for each in answers)
