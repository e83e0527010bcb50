"""Each command as a whole process, and an answer over HTTP, by the size of the store."""

import os
import subprocess
from functools import partial
from urllib.request import Request, urlopen

import teachbox
from teachbox.benchmark.filling import fill
from teachbox.media.images import load_picture
from tools.kit import timing
from tools.kit.command import TEACHBOX
from tools.kit.datasets import photo_set
from tools.kit.report import print_table
from tools.kit.web_load import API, FPS, running

SIZES = 100, 10_000, 100_000


def measure(photos, store, examples):
    with teachbox.open(store) as box:
        fill(box, box.embed_many(photos[:16], patches=True), examples, max(examples // 100, 10))
        box.refit()
        with running(box, [load_picture(photos[0])], FPS) as (_, site):
            headers = {"Authorization": f"Bearer {site.token}", "Content-Type": "image/jpeg"}
            request = Request(f"{site.address}{API}/classify", photos[1].read_bytes(), headers)
            [milliseconds] = timing.race({"": lambda: urlopen(request).read()}).values()
    times = {"`POST classify`": milliseconds / 1000}
    for name, *arguments in [
        ["classify", photos[1]],
        ["teach", "new", photos[2]],
        ["rename", "class 0", "other"],
        ["forget", "class 1"],
        ["undo"],
        ["verify"],
        ["evaluate"],
        ["export", f"{store}.teachbox"],
    ]:
        command = [*TEACHBOX, name, *arguments, "--store", store]
        call = partial(subprocess.run, command, check=True, capture_output=True)
        times[f"`{name}`"] = timing.seconds(call)
    return times


def run(arguments, targets):
    os.environ["TEACHBOX_CONFIG"] = os.devnull
    photos = photo_set(arguments.data, "flowers")["daisy"]
    rows = {size: measure(photos, arguments.scratch / str(size), size) for size in SIZES}
    print_table(
        ["Seconds, by examples", *rows[SIZES[0]]],
        [[f"{size:,}", *times.values()] for size, times in rows.items()],
    )
