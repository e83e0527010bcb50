"""Sync's bytes, requests, time and memory, against SeaweedFS (`weed` on PATH) on loopback."""

import os
import random
import secrets
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle

import numpy as np

from teachbox import Box
from teachbox.store import Burst, NewExample, Store
from teachbox.sync.background import sync_once
from teachbox.sync.backup import export_chunks
from teachbox.sync.opening import open_remote
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from tools.kit.colour_card import quarters
from tools.kit.datasets import PHOTO_SETS, photo_set
from tools.kit.devices import two_devices
from tools.kit.remotes import BUCKET, KEYS, Host, Meter, seaweed, sync
from tools.kit.report import print_table
from tools.kit.stores import contents
from tools.kit.timing import seconds

ONE_THREAD = True

TAKE = 8
WITH_PEAK_MEMORY = """
import atexit, sys
from tools.kit.timing import megabytes
from teachbox.cli import main
atexit.register(lambda: print(megabytes()))
main()
"""


class Bench:
    def __init__(self, arguments, meter, targets):
        self.arguments, self.folder, self.meter = arguments, arguments.scratch, meter
        self.targets = targets
        self.random = np.random.default_rng(0)
        classes = [
            paths for name in PHOTO_SETS for paths in photo_set(arguments.data, name).values()
        ]
        self.takes = [paths[start : start + TAKE] for paths in classes for start in (0, TAKE)]
        with Box(self.folder / "embedder") as box:
            self.model = box.store.model
            self.vectors = [box.embed_many(take, patches=True) for take in self.takes]

    def store(self):
        return Store(self.folder / secrets.token_hex(4), self.model)

    def bucket(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}"

    def teach(self, store, count=TAKE):
        """Real embeddings, each jittered so that no two compress against each other."""
        number = self.random.integers(len(self.vectors))
        vectors = np.resize(self.vectors[number], (count, self.model.dimension))
        vectors *= self.random.uniform(0.8, 1.2, vectors.shape).astype(np.float32)
        store.add(f"class {number // 2}", [Burst([NewExample(row[None])]) for row in vectors])

    def moved(self, meter, work):
        meter.take()
        work()
        time.sleep(0.05)  # for the relay to count what was still in flight
        return meter.take()[0]

    def wire(self):
        """Real photos taught as a user would, with all HTTP and TLS framing counted."""
        with Box(self.folder / "photos") as box, self.store() as reader, self.store() as late:
            spec, sent, followed = self.bucket(), 0, 0
            with kept(spec) as sending, kept(spec) as following:
                for number, take in enumerate(self.takes):
                    box.teach(f"class {number // 2}", take)
                    sent += self.moved(
                        self.meter, lambda: sync_once(box.store, sending, SyncCounts())
                    )
                    followed += self.moved(
                        self.meter, lambda: sync_once(reader, following, SyncCounts())
                    )
            assert contents(reader) == contents(box.store)
            at_once = {
                "S3, sent all at once": self.moved(
                    self.meter, lambda: sync(box.store, self.bucket())
                ),
                "S3, received all at once": self.moved(self.meter, lambda: sync(late, spec)),
            }
            with (
                self.store() as peer,
                Host(peer, self.folder) as host,
                closing(Meter(host.server_port)) as meter,
            ):
                link = host.link_through(meter.port)
                at_once["Paired device"] = self.moved(meter, lambda: sync(box.store, link))
            at_once["Export without crops"] = sum(map(len, export_chunks(box.store, media=False)))
            count = len(contents(reader))
        for what, size in at_once.items():
            self.targets.at_most(f"{what}: bytes an example", size / count, 8_192)
        what = f"S3, a sync after each take of {TAKE}, compaction included: bytes an example"
        self.targets.at_most(f"{what} sent", sent / count, 8_192)
        self.targets.at_most(f"{what} received", followed / count, 8_192)

    def newcomer(self):
        """`teachbox sync` on a device with no store, up to and including its refit."""
        count = self.arguments.examples
        with (
            self.store() as source,
            Host(source, self.folder) as host,
            closing(Meter(host.server_port)) as peer_meter,
        ):
            for _ in range(count // 50):
                self.teach(source, 50)
            remotes = {
                "folder": (str(self.folder / "stick"), None),
                "S3": (self.bucket(), self.meter),
                "paired device": (str(host.link_through(peer_meter.port)), peer_meter),
            }
            for kind, (spec, meter) in remotes.items():
                if kind != "paired device":
                    sync(source, spec)
                new = self.folder / "newcomer"
                command = [sys.executable, "-c", WITH_PEAK_MEMORY, "sync", spec, "--store", new]
                start = time.perf_counter()
                megabytes = float(subprocess.check_output(command).split()[-1])
                what = f"{count:,} examples by {kind}"
                self.targets.at_most(f"{what}: seconds", time.perf_counter() - start, 30)
                self.targets.at_most(f"{what}: MB", megabytes, 300)
                with Store(new) as store:
                    assert store.classes() == source.classes()
                    if meter:
                        idle = self.moved(meter, lambda: sync(store, spec))  # noqa: B023
                        self.targets.at_most(f"{what}: bytes with nothing new", idle, 10_000)
                shutil.rmtree(new)

    def fleet(self):
        """Each device teaches a take and syncs, eight at a time; then all sync until quiet."""
        with ExitStack() as stack:
            spec, devices = self.bucket(), []
            for _ in range(self.arguments.devices):
                meter = stack.enter_context(closing(Meter(self.meter.target)))
                remote = stack.enter_context(kept(spec, endpoint=f"http://127.0.0.1:{meter.port}"))
                self.teach(store := stack.enter_context(self.store()))
                devices.append((store, remote, meter))

            def turn(device):
                store, remote, meter = device
                sync_once(store, remote, counts := SyncCounts())
                return *meter.take(), counts.received + counts.sent

            rows, news = [], True
            while news:
                random.shuffle(devices)
                with ThreadPoolExecutor(8) as pool:
                    sizes, requests, changes = zip(*pool.map(turn, devices), strict=True)
                news = any(changes)
                middle = statistics.median_low
                rows.append((len(rows) + 1, middle(requests), max(requests), middle(sizes) / 1000))
            print_table(["Round", "Requests a device, median", "Most", "KB a device, median"], rows)
            first = contents(devices[0][0])
            assert len(first) == TAKE * len(devices)
            agreed = sum(contents(store) == first for store, *_ in devices)
            self.targets.at_least("Devices that converged", agreed, len(devices))

    def live(self):
        """From a take on one running device to the other's smoothed answer, both ways."""
        (folder := self.folder / "live").mkdir()
        with two_devices(folder) as (caller, host):
            caller.command("sync", host.command("link", "--sync"))
            delays = []
            for number, (teacher, learner) in zip(
                range(12), cycle([(caller, host), (host, caller)]), strict=False
            ):
                with Box(teacher.store) as box:
                    time.sleep(random.random())
                    box.teach(label := f"take {number}", quarters())
                    delays.append(seconds(lambda: learner.wait_for(label)))  # noqa: B023
                    box.forget(label)
                learner.wait_for(None)
        self.targets.at_most("A take to the other's live answer: seconds, worst", max(delays), 2)


def kept(spec, **settings):
    """A remote that stays open between syncs, as in `run`."""
    return closing(open_remote(spec, SyncSettings(**settings)))


PARTS = Bench.wire, Bench.newcomer, Bench.fleet, Bench.live


def add_arguments(parser):
    parser.add_argument("--examples", type=int, default=50_000)
    parser.add_argument("--devices", type=int, default=100)


def run(arguments, targets):
    with ExitStack() as stack:
        (folder := arguments.scratch / "s3").mkdir()
        port, _ = stack.enter_context(seaweed(shutil.which("weed") or "weed", folder))
        meter = stack.enter_context(closing(Meter(port)))
        os.environ.update(KEYS, AWS_ENDPOINT_URL_S3=f"http://127.0.0.1:{meter.port}")
        os.environ.update(AWS_REGION="us-east-1", TEACHBOX_CONFIG=os.devnull)
        bench = Bench(arguments, meter, targets)
        for part in arguments.parts:
            part(bench)
