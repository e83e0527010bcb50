"""What viewers cost the live loop, how soon a large gallery opens, and speed through HTTP."""

import http.client
import json
import shutil
import statistics
import time
from contextlib import closing
from itertools import cycle
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.media.images import encode_jpeg
from teachbox.store import Burst, NewExample
from tools.kit import timing
from tools.kit.browser import launch_chromium
from tools.kit.datasets import photo_set
from tools.kit.report import print_table
from tools.kit.web_load import API, FPS, VIEWERS, running, viewers

ONE_THREAD = True


def rates(seconds, *counters):
    """How fast each counter rises."""
    before = [counter() for counter in counters]
    time.sleep(seconds)
    return [(counter() - start) / seconds for counter, start in zip(counters, before, strict=True)]


def viewer_cost(box, frames, seconds, targets):
    rows = []
    for name, fps in (f"{FPS} frames a second", FPS), ("as fast as the loop goes", 1e6):
        with running(box, frames, fps) as (watcher, site):
            counters = (lambda: watcher.frame_count), time.process_time
            alone, cpu_alone = rates(seconds, *counters)
            with viewers(site) as pictures:
                watched, cpu, seen = rates(seconds, *counters, lambda: pictures.value)
        rows.append((name, alone, watched, 100 * cpu_alone, 100 * cpu, seen / VIEWERS))
        targets.at_most(
            f"% of frames lost to five viewers, {name}", 100 * (1 - watched / alone), 15
        )
    header = "Source", "Frames/s alone", "watched", "CPU % alone", "watched", "Pictures/s a viewer"
    print_table(header, rows)


def through_http(box, frames):
    jpegs = [encode_jpeg(frame) for frame in frames]
    with (
        running(box, frames[:1], FPS) as (_, site),
        closing(http.client.HTTPConnection(urlsplit(site.address).netloc)) as connection,
    ):

        def post(path, body=None, kind="application/octet-stream"):
            headers = {"Authorization": f"Bearer {site.token}", "Content-Type": kind}
            connection.request("POST", f"/{API}/{path}", body, headers)
            reply = connection.getresponse()
            assert reply.status == 200, reply.read()
            return json.load(reply)

        def teach_and_undo_through_http():
            field = b'--EDGE\r\nContent-Disposition: form-data; name="%s\r\n\r\n%s\r\n'
            form = field % (b'label"', b"new") + field % (b'file"; filename="a.jpg"', jpegs[0])
            post("files", form + b"--EDGE--\r\n", "multipart/form-data; boundary=EDGE")
            post("undo")

        turn = cycle(jpegs)
        times = timing.race(
            {
                "classify, Python": lambda: box.classify(next(turn)),
                "classify, HTTP": lambda: post("classify", next(turn)),
                "teach and undo, Python": lambda: (box.teach("new", jpegs[0]), box.undo()),
                "teach and undo, HTTP": teach_and_undo_through_http,
            }
        )
    print_table(["One 640×480 JPEG", "ms"], times.items())


def fill(box, frames, examples):
    """Ten classes in takes of 10, with real crops, and real vectors that noise has varied."""
    rng = np.random.default_rng(0)
    crops = [encode_jpeg(np.asarray(Image.fromarray(each).resize((224, 224)))) for each in frames]
    vectors = box.embed_many(frames, patches=True)
    for take in range(examples // 10):
        noisy = vectors[take % 10] * rng.uniform(0.5, 1.5, (10, 1, vectors.shape[1]))
        burst = Burst([NewExample(each.astype(np.float32), crops[take % 10]) for each in noisy])
        box.add(f"class {take % 10}", [burst], WHOLE_FRAME)
    box.refit()


def gallery_seconds(box, frames):
    """From a click on the tab until every thumbnail in view has been loaded, in Chromium."""
    open_gallery = """async () => {
        const start = performance.now();
        document.getElementById("gallery-tab").click();
        for (;;) {
            await new Promise(requestAnimationFrame);
            const takes = [...document.querySelectorAll(".take")];
            const inView = [...document.querySelectorAll(".take img")].filter(
                (image) => image.getBoundingClientRect().top < innerHeight);
            if (takes.length && takes.every((take) => take.querySelector("img"))
                && inView.every((image) => image.naturalWidth)) return performance.now() - start;
        }
    }"""
    times = []
    with (
        running(box, frames, FPS) as (_, site),
        launch_chromium(shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        for _ in range(5):
            page.goto(site.link)
            page.wait_for_selector(".cover img")
            times.append(page.evaluate(open_gallery) / 1000)
    return statistics.median(times)


def add_arguments(parser):
    parser.add_argument("--examples", type=int, default=50_000)
    parser.add_argument("--seconds", type=float, default=10)


def run(arguments, targets):
    photos = photo_set(arguments.data, "rubbish")
    paths = [path for paths in photos.values() for path in paths[-5:]]
    frames = [np.asarray(Image.open(path).convert("RGB").resize((640, 480))) for path in paths]
    with teachbox.open(arguments.scratch / "small") as box:
        for label, paths in photos.items():
            box.teach(label, paths[:17])
        box.refit()
        viewer_cost(box, frames, arguments.seconds, targets)
        through_http(box, frames)
    with teachbox.open(arguments.scratch / "large") as box:
        fill(box, frames, arguments.examples)
        what = f"Seconds to open the gallery of {arguments.examples:,} examples"
        targets.at_most(what, gallery_seconds(box, frames), 1)
