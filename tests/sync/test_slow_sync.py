import threading
from pathlib import Path

from teachbox.store import Store
from teachbox.sync import background
from teachbox.sync.settings import SyncSettings
from tools.kit.stores import MODEL, teach
from tools.kit.waiting import eventually


def test_synced_does_not_outlast_a_sync_that_hangs(monkeypatch):
    monkeypatch.setattr(background, "_SLOW_SECONDS", 0.1)
    answers, sync_once = threading.Event(), background.sync_once
    answers.set()
    monkeypatch.setattr(background, "sync_once", lambda *all: answers.wait(60) and sync_once(*all))
    Path("remote").mkdir()
    with (
        Store(Path("store"), MODEL) as store,
        background.Syncer(store, SyncSettings(remotes=("remote",)), lambda _: None) as syncer,
    ):
        eventually(lambda: syncer.state.status == "synced")
        answers.clear()
        teach(store, "mug")
        eventually(lambda: syncer.state.status == "syncing")
        answers.set()
        eventually(lambda: (syncer.state.status, syncer.state.sent) == ("synced", 2))
