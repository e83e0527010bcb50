"""Drawn parts on a belt, each a little different, as a camera with some noise sees them."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import teachbox

CRACK = 0.6, 0.5  # where it lies, in fractions of the frame


@cache
def part(number, kind="washer", *, cracked=False, turned=0, noise=3):
    random = np.random.default_rng([number, len(kind or "")])
    image = Image.new("RGB", (320, 240), (70, 74, 80))
    x, y = random.normal((160, 120), 5)
    draw = ImageDraw.Draw(image)
    if kind == "washer":
        draw.circle((x, y), 75, (200, 170, 90))
        draw.circle((x - 20, y), 18, (70, 74, 80))
    elif kind == "plate":
        draw.rectangle((x - 75, y - 50, x + 75, y + 50), (90, 140, 200))
        draw.circle((x - 45, y), 10, (20, 20, 20))
    if cracked:
        draw.line([(186, 92), (198, 110), (186, 126), (199, 146)], (30, 20, 10), 5)
    pixels = np.asarray(image.rotate(turned, Image.Resampling.BILINEAR, fillcolor=(70, 74, 80)))
    noisy = pixels * random.uniform(0.92, 1.08) + random.normal(0, noise, pixels.shape)
    return noisy.clip(0, 255).astype(np.uint8)


def good(kind="washer", count=12):
    return [part(number, kind) for number in range(count)]


def teach_belt(store="store", **options):
    with teachbox.open(store) as box:
        box.teach("empty", good(None, 2))
        box.set_kind("empty", "background")
        for kind in "washer", "plate":
            box.teach(kind, good(kind), **{"inspect": True} | options)


def save(folder, pictures):
    Path(folder).mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"{folder}/{number}.png")
    return folder
