import os
import random
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from teachbox.errors import ModelError, StoreError
from teachbox.store import Store
from teachbox.store.database import CATALOGUE
from tests.needs import lacking, program
from tools.kit.stores import MODEL, contents, killed_after, teach


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_200_kills_lose_no_confirmed_take_and_leave_no_half(tmp_path):
    def write(report):
        report("started")
        with Store(tmp_path / "store", MODEL) as store:
            while True:
                report(teach(store, "a", 5, media=bytes(500)).id)

    chance, confirmed = random.Random(0), set()
    for _ in range(200):
        confirmed.update(killed_after(chance.uniform(0, 0.015), write)[1:])
        if chance.random() < 0.5:  # or else the next writer must recover
            with Store(tmp_path / "store", MODEL) as store:
                assert confirmed <= {take.id for take in store.takes("a") if take.size == 5}
    with Store(tmp_path / "store") as store:
        store.verify()
        sizes = Counter(take for _, take, *_ in contents(store).values())
    assert confirmed
    assert confirmed <= sizes.keys()
    assert set(sizes.values()) == {5}


@pytest.mark.parametrize("scenario", ["full", "read_only"])
def test_on_a_real_disk(tmp_path, scenario):
    private_mounts = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*private_mounts, "true"], check=False).returncode:
        lacking("this user may not mount a disk of their own")
    command = [*private_mounts, sys.executable, "-m", "tests.store.disks", scenario, tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)


@pytest.fixture
def catalogue(store):
    for label in "abcdefgh":
        teach(store, label, 20)
    store.close()
    return store.folder / CATALOGUE


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, codes: b"",
        lambda data, codes: data[:50],
        lambda data, codes: data[: len(data) // 2],
        lambda data, codes: bytes(len(data)),
        lambda data, codes: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data, codes: data.replace(b"CREATE TABLE examples", b"CREATE \xff\xffBLE examples"),
        lambda data, codes: data.replace(codes, codes[::-1]),
        lambda data, codes: data.replace(b"0,0,1,1", b"0,0,\xff,1"),
    ],
)
def test_a_damaged_catalogue_is_reported_and_left_alone(catalogue, damage):
    with Store(catalogue.parent) as store:
        codes = bytes.fromhex(next(iter(contents(store).values()))[-1])
    catalogue.write_bytes(damaged := damage(catalogue.read_bytes(), codes))
    with pytest.raises(StoreError, match="is damaged"), Store(catalogue.parent, MODEL) as store:
        store.verify()
    assert catalogue.read_bytes() == damaged


def test_a_lost_catalogue_is_not_replaced_nor_its_log_deleted(store, tmp_path):
    teach(store, "a")
    copy = shutil.copytree(store.folder, tmp_path / "copy")
    for lose in lambda path: path.write_bytes(b""), Path.unlink:
        lose(copy / CATALOGUE)
        with pytest.raises(StoreError, match="missing or empty"):
            Store(copy, MODEL)
        assert (copy / f"{CATALOGUE}-wal").stat().st_size > 0


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("user_version = 3", "newer teachbox"), ("application_id = 5", "other program's")],
)
def test_a_newer_or_foreign_file_is_refused_untouched(catalogue, pragma, message):
    with closing(sqlite3.connect(catalogue)) as db:
        db.execute(f"PRAGMA {pragma}")
    before = catalogue.read_bytes()
    with pytest.raises(StoreError, match=message):
        Store(catalogue.parent, MODEL)
    assert catalogue.read_bytes() == before


def test_another_model_is_refused_by_name(store):
    with pytest.raises(ModelError, match=r"made-up \(01234567\), not other \(ffff\)"):
        Store(store.folder, replace(MODEL, name="other", fingerprint="ffff"))


def test_opening_creates_nothing_without_a_model(tmp_path):
    with pytest.raises(StoreError, match="no store"):
        Store(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="can't be used"):
        Store(tmp_path / "file", MODEL)
