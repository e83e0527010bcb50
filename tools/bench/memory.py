"""The peak memory of `teachbox run`, through a sync, a refit, advice, a backup and history.

It watches an MJPEG camera that shows another photo in every frame. The figures are resident
memory, with the pages of libraries and of the segment file. It needs Linux and 4 GB of disk.
"""

import json
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import teachbox
from teachbox.benchmark.filling import fill
from teachbox.index.segment_folder import segment_files
from teachbox.store import Store
from teachbox.web.credentials import Credentials
from tools.kit.command import TEACHBOX
from tools.kit.datasets import camera_frames
from tools.kit.http_camera import HttpCamera
from tools.kit.ports import free_port, serving
from tools.kit.report import print_table
from tools.kit.timing import megabytes
from tools.kit.waiting import eventually

LIMITS = {10_000: 250, 100_000: 320}  # MB, by examples
PATIENCE = 1200  # seconds
CONFIG = """
data = "."
[web]
port = {port}
[history]
[[watcher]]
store = "store"
source = "{camera}"
sync.remotes = ["{remote}"]
"""


class Run:
    def __init__(self, folder, port, process, seeds):
        self.folder, self.port, self.process, self.seeds = folder, port, process, seeds

    def get(self, route):
        token = Credentials(self.folder).token()
        address = f"http://127.0.0.1:{self.port}/api/watchers/default{route}"
        request = Request(address, headers={"Authorization": f"Bearer {token}"})
        return urlopen(request, timeout=PATIENCE)

    def drain(self, route):
        with self.get(route) as reply:
            while reply.read(1 << 20):
                pass

    def sync(self):
        def synced():
            time.sleep(1)
            with self.get("") as reply:
                return json.load(reply)["sync"]["status"] == "synced"

        eventually(synced, PATIENCE)

    def watching(self):
        for _ in range(50):
            self.drain("/frame")
            time.sleep(0.1)

    def receiving(self):
        """A device with nothing gets it all, and fits it."""
        started = time.monotonic()
        self.sync()
        with closing(Store(self.folder / "store")) as store:
            last = store.latest_change().sequence
            eventually(
                lambda: any(f.finished and f.sequence == last for f in segment_files(store)),
                PATIENCE,
            )
        print(f"Received and fitted in {time.monotonic() - started:.0f} s")
        self.watching()

    def refit(self):
        """Another process teaches 3% more, and leaves the refit to this one."""
        with teachbox.open(self.folder / "store") as box:
            before = set(box.store.segment_folder.iterdir())
            fill(box, self.seeds, sum(box.classes().values()) * 3 // 100, 3)
            eventually(lambda: before.isdisjoint(box.store.segment_folder.iterdir()), PATIENCE)

    def advice(self):
        self.drain("/advice")

    def backup(self):
        self.drain("/backup")

    def history(self):
        for route in "/history?limit=1000", "/history/counts":
            self.drain(route)

    def peak_during(self, stage):
        stage(self)
        peak = megabytes(pid=self.process.pid)
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")  # starts the peak afresh
        return peak


STAGES = Run.sync, Run.watching, Run.refit, Run.advice, Run.backup, Run.history


@contextmanager
def running(folder, remote, frames, seeds, cgroup):
    with closing(HttpCamera(frames)) as camera:
        port, config = free_port(), folder / "config.toml"
        config.write_text(CONFIG.format(port=port, camera=camera.url, remote=remote))
        command = [*TEACHBOX, "run", "--config", config]
        if cgroup:
            command = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', cgroup / "cgroup.procs", *command]
        with serving(command, port, stderr=subprocess.DEVNULL) as process:
            yield Run(folder, port, process, seeds)


def add_arguments(parser):
    parser.add_argument("--examples", type=int, choices=LIMITS, action="append")
    parser.add_argument("--cgroup", type=Path, help="one with a memory limit, in which to run")


def run(arguments, targets):
    frames, rows = camera_frames(arguments.data), []
    for examples in arguments.examples or LIMITS:
        folder = arguments.scratch / str(examples)
        with teachbox.open(folder / "store") as box:
            seeds = box.embed_many(frames, patches=True)
            fill(box, seeds, examples, examples // 100)
        for name in "remote", "newcomer":
            (folder / name).mkdir()
        setting = folder / "remote", frames, seeds, arguments.cgroup
        with running(folder, *setting) as process:
            peaks = list(map(process.peak_during, STAGES))
        with running(folder / "newcomer", *setting) as process:
            peaks.append(process.peak_during(Run.receiving))
        rows.append((f"{examples:,}", *peaks))
        targets.at_most(f"Peak MB with {examples:,} examples", max(peaks), LIMITS[examples])
    print_table(["Peak MB: examples", *(stage.__name__ for stage in STAGES), "receiving"], rows)
