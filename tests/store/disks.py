"""Scenarios on a small real disk. Run inside a mount namespace of their own."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pytest

import teachbox
from teachbox.errors import StoreError
from teachbox.live.runner import Runner
from teachbox.store import Store
from teachbox.web.server import serve
from teachbox.web.settings import WebSettings
from tools.kit.stores import contents, teach

AXES = np.eye(8, dtype=np.float32)


def mount(disk, options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], check=True)


def taught(folder):
    box = teachbox.open(folder, model="vectors:8")
    box.teach("a", AXES[:1])
    box.teach("b", AXES[1:2])
    return box


def assert_classifies_but_cannot_learn(folder, message):
    with teachbox.open(folder) as box:
        assert box.classify(AXES[1]).best == "b"
        assert box.store.bindings.follow("a") == "a"
        with pytest.raises(StoreError, match=message):
            box.teach("c", AXES[2:])


def fill(disk):
    with suppress(OSError), (disk / "ballast").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def full(disk):
    taught(disk / "store").close()
    with Store(disk / "store") as store:
        before = contents(store)
        fill(disk)
        with pytest.raises(StoreError, match="disk is full"):
            teach(store, "c", media=bytes(100_000))
        assert contents(store) == before
    fill(disk)
    assert_classifies_but_cannot_learn(disk / "store", "disk is full")
    (disk / "ballast").unlink()
    with Store(disk / "store") as store:
        store.verify()
        assert contents(store) == before
        assert teach(store, "c")


def read_only(disk):
    with taught(disk / "closed"):
        shutil.copytree(disk / "closed", disk / "cut-off")
        shutil.copytree(disk / "closed", disk / "copied", ignore=shutil.ignore_patterns("*-shm"))
    mount(disk, "remount,ro")
    for name in "closed", "cut-off", "copied":
        assert_classifies_but_cannot_learn(disk / name, "read-only")
    with serve(Runner([]), WebSettings(port=0), disk / "state") as site:
        assert urlopen(f"{site.address}api/watchers?token={site.token}").read() == b"[]"


if __name__ == "__main__":
    scenario, disk = sys.argv[1], Path(sys.argv[2])
    mount(disk, "size=2m")
    {"full": full, "read_only": read_only}[scenario](disk)
