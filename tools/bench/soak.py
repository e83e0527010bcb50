"""A long run, sped up: memory, threads and open files must stay flat.

Three watchers share a store, with history on. One has a loopback MJPEG camera that keeps hanging
up, and one is pushed pictures. The third gets most of the frames: small, mostly still and as fast
as it takes them, from a source that drops too. Takes and zips are taught and forgotten, one class
is inspected, viewers of the page come and go, and the store syncs with a folder.
"""

import sys
import time
import zipfile
from contextlib import ExitStack, closing, suppress
from itertools import count, cycle

import numpy as np
import psutil

import teachbox
from teachbox.bulk.import_files import import_files
from teachbox.demo import scenes
from teachbox.demo.source import DemoSource
from teachbox.live.history_writer import HistoryWriter
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.media.datasets import Files
from teachbox.media.images import encode_jpeg
from teachbox.sources.base import MissingFrame
from teachbox.sources.opening import open_source
from teachbox.sources.pushed import PushedSource
from teachbox.sources.settings import SourceSettings
from teachbox.store.history.settings import HistorySettings
from teachbox.sync.background import Syncer
from teachbox.sync.settings import SyncSettings
from teachbox.util.pages import share_heap, trim_heap
from teachbox.web.server import serve
from teachbox.web.settings import WebSettings
from tools.kit import timing
from tools.kit.http_camera import HttpCamera
from tools.kit.report import print_table
from tools.kit.web_load import viewers

NEEDS_DATA = False

FRAMES_A_SCENE = 100
KEPT_TAKES = 12  # so that the store itself does not grow
FRAMES_A_DROP = 10_000
MARKS = 10


class Flood(DemoSource):
    def __iter__(self):
        for number, frame in enumerate(super().__iter__(), 1):
            yield frame if number % FRAMES_A_DROP else MissingFrame("The source has dropped.")


def start(work, stack):
    rng = np.random.default_rng(0)
    pictures = [scenes.example(label, rng)[::5, ::5].copy() for label in scenes.LABELS * 2]
    camera = stack.enter_context(closing(HttpCamera(pictures, frames_per_stream=40)))
    flood = Flood((picture, 0) for picture in cycle(pictures) for _ in range(FRAMES_A_SCENE))
    box = stack.enter_context(teachbox.open(work / "store"))
    watcher = Watcher("bench", box)
    filmed = SourceLoop(open_source(camera.url, "picture"), [Watcher("camera", box)])
    pushed = PushedSource("push", SourceSettings())
    sent = SourceLoop(pushed, [Watcher("pushed", box, pushed=True)])
    runner = Runner([SourceLoop(flood, [watcher]), filmed, sent])
    kept = HistorySettings(megabytes=2)
    histories = {
        name: stack.enter_context(HistoryWriter(each, kept))
        for name, each in runner.watchers.items()
    }
    (work / "remote").mkdir()
    sync = SyncSettings(remotes=(str(work / "remote"),), interval=1)
    stack.enter_context(Syncer(box.store, sync, watcher.report_sync))
    site = stack.enter_context(serve(runner, WebSettings(port=0), work, histories))
    stack.enter_context(runner).start()
    return watcher, site, camera, pushed


def teach_and_forget(watcher, takes, label):
    with suppress(teachbox.SourceError, teachbox.InputError):  # the source has just dropped
        takes.append(watcher.hold(label, 0.1).saved.result(60))
    if len(takes) > KEPT_TAKES:
        watcher.box.forget_take(takes.pop(0))


def teach_a_zip(box, path):
    """Of parts that are inspected, and new each time."""
    rng = np.random.default_rng()
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(10):
            part = scenes.example(scenes.LABELS[0], rng)
            archive.writestr(f"train/part/{number}.jpg", encode_jpeg(part))
    with suppress(teachbox.InputError):  # there is none yet
        box.forget("part")
    with Files("picture") as files:
        import_files(box, files.dataset(path).classes)
    box.set_kind("part", "inspected")


def add_arguments(parser):
    parser.add_argument("frames", nargs="?", type=int, default=1_000_000, metavar="FRAMES")


def run(arguments, targets):
    process, rows, takes, turn = psutil.Process(), [], [], count()
    share_heap()
    with ExitStack() as stack:
        watcher, site, camera, pushed = start(arguments.scratch, stack)
        for mark in range(1, MARKS + 1):
            teach_a_zip(watcher.box, arguments.scratch / "parts.zip")
            with viewers(site):
                while watcher.frame_count < arguments.frames * mark // MARKS:
                    teach_and_forget(watcher, takes, scenes.LABELS[next(turn) % len(scenes.LABELS)])
                    for file in *camera.jpegs, b"no picture":
                        pushed.put(file, "soak")
                    time.sleep(2)
                watcher.box.purge()
            time.sleep(3)
            trim_heap()  # as `run` does every second
            usage = timing.megabytes("VmRSS"), process.num_threads(), process.num_fds()
            rows.append((watcher.frame_count, camera.requests, watcher.sync_state.sent, *usage))
            print(f"{watcher.frame_count:,} frames", file=sys.stderr)
    print_table(["Frames", "Reconnections", "Changes synced", "MB", "Threads", "Files"], rows)

    half = MARKS // 2
    for column, (name, slack) in enumerate({"MB": 5, "Threads": 1, "Open files": 2}.items(), 3):
        early, late = (max(row[column] for row in part) for part in (rows[:half], rows[half:]))
        targets.at_most(f"{name}: second half's most, less the first's", late - early, slack)
