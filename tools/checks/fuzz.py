"""Coverage-guided fuzzing of teachbox's own parsers, under a memory cap. Needs `atheris`.

    python -m tools.checks.fuzz bundle --seconds 600

Checksums are made sound around each input, so that the fuzzer gets past them. Any error but a
plain refusal is a finding, and its input is saved in the current folder.
"""

import argparse
import io
import sys
import tempfile
import time
import zipfile
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import atheris
import numpy as np

from teachbox.store.changeset import Cursor

with atheris.instrument_imports(include=["teachbox", "tomllib", "zipfile", "PIL"]):
    from teachbox.config import Config
    from teachbox.errors import ConfigError, InputError, ModelError, TeachboxError
    from teachbox.extractors.loading import named_models
    from teachbox.extractors.manifest import Manifest
    from teachbox.index import segment_file
    from teachbox.media.archives import on_disk
    from teachbox.media.datasets import Files
    from teachbox.media.layouts import read_layout
    from teachbox.sources.decoder import LazyDecoder
    from teachbox.sources.pushed import PushedSource
    from teachbox.store import Store
    from teachbox.store.clock import Change
    from teachbox.sync.backup import check_bundle, export_chunks
    from teachbox.sync.peer import server
    from teachbox.sync.settings import SyncSettings
    from teachbox.util.tomlfile import parse_toml

import av
import msgspec
from PIL import Image

from teachbox.core.region import WHOLE_FRAME
from teachbox.sources import decoder, scout
from teachbox.sources.base import Demand
from teachbox.sources.settings import SourceSettings
from teachbox.store.merge import merge_within
from teachbox.sync.peer.protocol import Request
from tools.kit.colour_card import quarters
from tools.kit.forged_bundles import forge, payloads_of
from tools.kit.h264 import ENCODERS, encode
from tools.kit.stores import MODEL, changeset_of, teach

ROOT = Path(__file__).parents[2]
BETWEEN_FRAMES = b"\xc1\xc1\xc1"  # MessagePack never uses this byte as a type
LISTING = '{"files": [{"path": "a.jpg", "category": "training", "label": {"label": "mug"}}]}'
DATA_SETS = (  # each file's name and text
    {"set/train/mug/1.jpg": "x", "set/train/cup/1.png": "y", "set/test/mug/2.jpg": "z"},
    {"mug-!-0.jpg": "x", "cup-!-0.jpg": "y", "manifest.json": "{}"},
    {"training/a.jpg": "x", "training/info.labels": LISTING},
    {"a/.label": '{"label": "a/b"}', "a/1.jpg": "x", "__MACOSX/a/._1.jpg": ""},
)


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


def archive(folder):
    def attempt(data):
        (path := folder / "classes.zip").write_bytes(data)
        with suppress(InputError), Files("picture") as files:
            for members in files.dataset(path).classes.values():
                for member in members:
                    with suppress(InputError), on_disk(member) as unpacked:
                        assert unpacked.stem == "member"

    def packed(members, method):
        with zipfile.ZipFile(file := io.BytesIO(), "w", method) as output:
            for name, text in members.items():
                output.writestr(name, text)
        return file.getvalue()

    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    return attempt, [packed(members, method) for members in DATA_SETS for method in methods]


def layout(folder):
    def attempt(data):
        lines = data.decode(errors="replace").splitlines()
        texts = {name: text for name, _, text in (line.partition("\t") for line in lines)}
        with suppress(InputError):
            read_layout(texts, texts.__getitem__, "picture", packed=len(data) % 2 == 0)

    return attempt, ["\n".join(map("\t".join, each.items())).encode() for each in DATA_SETS]


def pushed(folder):
    source = PushedSource("push", SourceSettings(rotation=90))

    def attempt(data):
        with suppress(InputError):
            picture = source.decode(data).data
            assert (picture.ndim, picture.shape[2], picture.dtype) == (3, 3, np.uint8)
            assert picture.size

    def saved(kind):
        Image.fromarray(quarters()[::8, ::8]).save(file := io.BytesIO(), kind)
        return file.getvalue()

    return attempt, list(map(saved, ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")))


def h264(folder):
    """Packets, each after a byte that says whether it is a key frame, on a clock that runs fast."""
    ticks = count(step=0.05)
    clock = SimpleNamespace(monotonic=ticks.__next__, thread_time=time.thread_time)
    decoder.time = scout.time = clock

    def attempt(data):
        codec = av.CodecContext.create("h264", "r")
        lazy = LazyDecoder(codec, 0, lambda: Demand([WHOLE_FRAME], (224, 224), False))
        for piece in data.split(BETWEEN_FRAMES):
            if piece[1:]:
                packet = av.Packet(piece[1:])
                packet.is_keyframe = bool(piece[0] & 1)
                lazy.receive(packet)()

    streams = (encode([quarters()[::2, ::2]] * 30, e, fps=5, noise=0) for e in ENCODERS)
    return attempt, [
        BETWEEN_FRAMES.join(bytes([p.is_keyframe]) + bytes(p) for p in each) for each in streams
    ]


TARGETS = bundle, peer, manifest, config, segment, archive, layout, pushed, h264


def main():
    targets = {target.__name__: target for target in TARGETS}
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
