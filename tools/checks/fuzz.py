"""Coverage-guided fuzzing of teachbox's own parsers, under a memory cap. Needs `atheris`.

    python -m tools.checks.fuzz bundle --seconds 600

Checksums are made sound around each input, so that the fuzzer gets past them. Any error but a
plain refusal is a finding, and its input is saved in the current folder.
"""

import argparse
import io
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

from teachbox.store.changeset import Cursor

with atheris.instrument_imports(include=["teachbox", "tomllib"]):
    from teachbox.config import Config
    from teachbox.errors import ConfigError, ModelError, TeachboxError
    from teachbox.extractors.loading import named_models
    from teachbox.extractors.manifest import Manifest
    from teachbox.index import segment_file
    from teachbox.store import Store
    from teachbox.store.clock import Change
    from teachbox.sync.backup import check_bundle, export_chunks
    from teachbox.sync.peer import server
    from teachbox.sync.settings import SyncSettings
    from teachbox.util.tomlfile import parse_toml

import msgspec

from teachbox.store.merge import merge_within
from teachbox.sync.peer.protocol import Request
from tools.kit.forged_bundles import forge, payloads_of
from tools.kit.stores import MODEL, changeset_of, teach

ROOT = Path(__file__).parents[2]
BETWEEN_FRAMES = b"\xc1\xc1\xc1"  # MessagePack never uses this byte as a type


def sample_store(folder):
    store = Store(folder / "store", MODEL)
    for label in "mug", "gone", "purged":
        teach(store, label, 1, media=b"crop", source="hash")
    store.forget("label", "purged")
    store.purge()
    store.forget("label", "gone")
    return store


def bundle(folder):
    store = sample_store(folder)

    def attempt(data):
        with suppress(TeachboxError):
            check_bundle(io.BytesIO(data), "raw")
        try:
            reader = check_bundle(io.BytesIO(forge(data.split(BETWEEN_FRAMES))), "forged")
            reader.require(store.model)
        except TeachboxError:
            return
        with store.database.connection() as db:  # never committed
            db.execute("BEGIN")
            for changeset in reader.changesets():
                merge_within(store, db, changeset)

    whole = b"".join(export_chunks(store))
    return attempt, [whole, BETWEEN_FRAMES.join(payloads_of(whole))]


def peer(folder):
    store = sample_store(folder)
    states = changeset_of(store).states
    request = Request(after=Cursor(), states=states, wants=[(states[0].id, True, True)])
    request.mark = (*store.latest_change(), False, False)
    return lambda data: server.answer(store, SyncSettings(), data), [
        msgspec.msgpack.encode(request)
    ]


def manifest(folder):
    def attempt(data):
        with suppress(ModelError):
            parse_toml(data, Manifest, "manifest", ModelError).fingerprint("0" * 64)

    return attempt, [path.read_bytes() for path in named_models().values()]


def config(folder):
    def attempt(data):
        with suppress(ConfigError):
            parse_toml(data, Config, "config", ConfigError)

    return attempt, [path.read_bytes() for path in (ROOT / "firmware_config").rglob("*.toml")]


def segment(folder):
    def attempt(data):
        as_contents = bytes(64) + data + len(data).to_bytes(4, "little") + magic
        for whole in data, as_contents:
            with suppress(segment_file.DamagedError):
                segment_file.read(io.BytesIO(whole + zlib.crc32(whole).to_bytes(4, "little")))

    writer = segment_file.Writer(file := io.BytesIO())
    writer.add("tiles", np.ones((2, 3), np.int8))
    writer.finish(segment_file.Header("recipe", "method", Change(1, "ab", 1), ["mug"], 1))
    seed = file.getvalue()[:-4]
    magic = seed[-8:]
    return attempt, [seed, seed[seed.index(b"{") : -12]]


def main():
    targets = {target.__name__: target for target in (bundle, peer, manifest, config, segment)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--megabytes", type=int, default=400, help="the memory cap")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="teachbox-fuzz-"))  # libFuzzer exits without cleaning up
    attempt, seeds = targets[arguments.target](folder)
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    limits = [f"-max_total_time={arguments.seconds}", f"-rss_limit_mb={arguments.megabytes}"]
    atheris.Setup([sys.argv[0], *limits, "-timeout=10", str(corpus)], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
