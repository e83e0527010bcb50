"""Eight still 1080p H.264 cameras over RTSP, beside ffmpeg decoding the same streams.

Then someone walks in. It needs `mediamtx` and `ffmpeg`.
"""

import json
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from fractions import Fraction
from itertools import count

import av
import numpy as np
import psutil
from PIL import Image

import teachbox
from tools.kit.command import TEACHBOX
from tools.kit.h264 import ENCODERS, encode, with_walker
from tools.kit.ports import free_port, serving
from tools.kit.report import print_table

ONE_THREAD = True

CAMERAS, FPS, SECONDS = 8, 25, 16
GROUP = 2 * FPS  # frames from one key frame to the next
ENTRY = 35  # the frame of a group in which the walker appears


class Camera(threading.Thread):
    """Sends the still group again and again; once `walk` is set, the walker's two follow."""

    def __init__(self, address, file):
        super().__init__(daemon=True)
        self.address, self.file, self.entered = address, file, None
        self.walk, self.closed = threading.Event(), threading.Event()

    def run(self):
        options = {"rtsp_transport": "tcp"}
        with av.open(self.file) as source, av.open(self.address, "w", "rtsp", options) as output:
            stream = output.add_stream_from_template(source.streams.video[0])
            packets = [(bytes(p), p.is_keyframe) for p in source.demux() if p.size]
            started, numbers = time.monotonic(), count()
            while not self.closed.is_set():
                walking = self.walk.is_set()
                self.walk.clear()
                for place, (data, key) in enumerate(
                    packets[2 * GROUP :] if walking else packets[GROUP : 2 * GROUP]
                ):
                    packet = av.Packet(data)
                    packet.stream, packet.is_keyframe = stream, key
                    packet.time_base, packet.pts = Fraction(1, FPS), next(numbers)
                    time.sleep(max(started + packet.pts / FPS - time.monotonic(), 0))
                    if walking and place == ENTRY:
                        self.entered = time.monotonic()
                    output.mux(packet)

    def close(self):
        self.closed.set()
        self.join()


def cpu_share(process):
    before, started = sum(psutil.Process(process.pid).cpu_times()[:2]), time.monotonic()
    time.sleep(SECONDS)
    used = sum(psutil.Process(process.pid).cpu_times()[:2]) - before
    return 100 * used / (time.monotonic() - started)


def started(stack, command, **pipes):
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, **pipes))
    stack.callback(process.kill)
    return process


def ffmpeg(addresses):
    options = "-threads", "1", "-rtsp_transport", "tcp", "-analyzeduration", "200000"
    inputs = [word for address in addresses for word in (*options, "-i", address)]
    outputs = [word for n in range(CAMERAS) for word in ("-map", str(n), "-f", "null", "-")]
    with ExitStack() as stack:
        process = started(stack, ["ffmpeg", "-loglevel", "fatal", *inputs, *outputs])
        time.sleep(2.5 * CAMERAS)  # it opens them in turn, and each waits for a key frame
        return cpu_share(process)


def ours(addresses, camera, work):
    """Per cent of a core, and the seconds until the walker changes a watcher's picture."""
    watchers = (
        f'[[watcher]]\nname = "c{n}"\nstore = "store"\nsource = "{address}"\n'
        for n, address in enumerate(addresses)
    )
    (config := work / "config.toml").write_text('data = "."\n' + "".join(watchers))
    command = [*TEACHBOX, "run", "--config", config, "--no-web", "--json"]
    with ExitStack() as stack:
        process = started(stack, command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        lines = []
        reader = threading.Thread(
            target=lambda: lines.extend((time.monotonic(), line) for line in process.stdout),
            daemon=True,
        )
        reader.start()
        time.sleep(15)
        share = cpu_share(process)
        camera.walk.set()
        time.sleep(7)
        process.kill()
        reader.join()
    answers = [(at, json.loads(line)) for at, line in lines]
    assert len({answer["watcher"] for _, answer in answers}) == CAMERAS
    seen = (at for at, answer in answers if at > camera.entered and answer["best"] == "someone")
    return share, next(seen) - camera.entered


def add_arguments(parser):
    parser.add_argument("--encoder", choices=list(ENCODERS)[:3], action="append")
    parser.add_argument("--noise", type=float, default=2)


def run(arguments, targets):
    work, port, rows = arguments.scratch, free_port(), []
    photo = min((arguments.data / "data/real/backdrops").rglob("*.jpg"))
    scene = np.asarray(Image.open(photo).convert("RGB").resize((1920, 1080)))
    with teachbox.open(work / "store") as box:
        box.teach("empty", [scene, scene[4:, 4:]])
        box.teach("someone", [with_walker(scene, seconds) for seconds in (0.2, 0.4, 0.7, 1, 2)])
    settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "paths": {"yard": {}},
    }
    (work / "mediamtx.yml").write_text(json.dumps(settings))
    address = f"rtsp://127.0.0.1:{port}/yard"
    addresses = [f"{address}?camera={n}" for n in range(CAMERAS)]
    with serving(["mediamtx", work / "mediamtx.yml"], port, stdout=subprocess.DEVNULL):
        for encoder in arguments.encoder or list(ENCODERS)[:2]:
            since = (np.arange(4 * GROUP) - 2 * GROUP - ENTRY + 1).clip(0) / FPS
            pictures = (with_walker(scene, seconds) for seconds in since)
            packets = encode(pictures, encoder, fps=FPS, noise=arguments.noise)
            (file := work / "yard.h264").write_bytes(b"".join(map(bytes, packets)))
            with closing(Camera(address, file)) as camera:
                camera.start()
                time.sleep(1)
                theirs, (share, delay) = ffmpeg(addresses), ours(addresses, camera, work)
            rows.append((encoder, share, theirs, delay))
            targets.at_most(f"{encoder}: CPU, × ffmpeg's", share / theirs, 0.5)
            targets.at_most(f"{encoder}: seconds until the walker is seen", delay, 1)
    print_table(["Encoder", "teachbox, % of a core", "ffmpeg", "Walker seen after, s"], rows)
