"""Work for the power to be cut under. Each printed line confirms a step."""

import io
import sys
from pathlib import Path

import numpy as np

import teachbox
from teachbox.bulk.migrate import migrate
from teachbox.core.region import Region
from teachbox.store import Store, changeset_reader
from teachbox.store.database import CATALOGUE
from teachbox.sync.backup import export_chunks, import_bundle
from teachbox.sync.opening import open_remote
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from teachbox.util.atomic_write import sync_folder, whole_file
from tools.kit.stores import MODEL, teach

AXES = np.eye(8, dtype=np.float32)


def confirm():
    print(flush=True)


def editing(root, aside):
    with Store(root / "deep" / "store", MODEL) as store:
        for step in (
            lambda: teach(store, "a", 3, media=bytes(3000)),
            lambda: teach(store, "b", 2),
            lambda: store.rename("a", "c"),
            lambda: store.forget("label", "c"),
            store.undo,
            lambda: store.forget("label", "b"),
            store.purge,
            lambda: store.set_kind("c", "background"),
            lambda: store.set_region(Region(0, 0, 0.5, 0.5)),
            store.undo,
            store.undo,
            store.redo,
        ):
            step()
            confirm()


def upgrading(root, aside):
    (root / "store").mkdir()
    with whole_file(root / "store" / CATALOGUE) as file:
        file.write((Path(__file__).with_name("format1") / "marks.sqlite").read_bytes())
    sync_folder(root)
    confirm()
    Store(root / "store").close()
    confirm()


def refitting(root, aside):
    with teachbox.open(root / "store", model="vectors:8") as box:
        for number, label in enumerate("ab"):
            box.teach(
                label, AXES[number] + np.linspace(0, 0.1, 300, dtype=np.float32)[:, None] * AXES[7]
            )
            confirm()
            box.refit()


def importing(root, aside):
    changeset_reader.CHANGESET_BYTES = 800  # a take for each changeset
    with Store(aside, MODEL) as source, Store(root / "store", MODEL) as store:
        for label in "abc":
            teach(source, label, 3)
        import_bundle(store, io.BytesIO(b"".join(export_chunks(source))), "backup")
        confirm()
        with whole_file(root / "backup") as file:
            file.writelines(export_chunks(store))
        confirm()
        store.undo()
        confirm()


def compacting(root, aside):
    with Store(aside, MODEL) as store:
        remote = open_remote(str(root / "remote"), SyncSettings())
        for _ in range(18):
            teach(store, "a", 1)
            remote.sync(store, SyncCounts())
            confirm()


def migrating(root, aside):
    with teachbox.open(aside) as box:
        for shade, label in enumerate("ab"):
            box.teach(label, np.full((48, 48, 3), 200 * shade, np.uint8))
        migrate(box.store, "mobilenet", root / "store")
        confirm()


if __name__ == "__main__":
    root = Path(sys.argv[2])
    globals()[sys.argv[1]](root, root.with_suffix(".aside"))
