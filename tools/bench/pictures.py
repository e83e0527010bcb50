"""Resizing and decoding, beside the usual ways."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from teachbox.core.region import WHOLE_FRAME
from teachbox.media.images import crop_and_resize, encode_jpeg, load_picture
from tools.kit.datasets import mosaic
from tools.kit.report import print_table
from tools.kit.timing import race

ONE_THREAD = True

SIZE = 224, 224


def pillow(image):
    return np.asarray(image.resize(SIZE, Image.Resampling.BILINEAR))


def swscale(reformatter, picture):
    frame = av.VideoFrame.from_numpy_buffer(picture, format="rgb24")
    return reformatter.reformat(frame, *SIZE, interpolation="BILINEAR", threads=1).to_ndarray()


def ours(jpeg):
    return crop_and_resize(load_picture(jpeg, size=SIZE), WHOLE_FRAME, SIZE)


def run(arguments, targets):
    rows = []
    for width, height in (640, 480), (1920, 1080):
        picture = mosaic(arguments.data, width, height)
        times = race(
            {
                "teachbox": partial(crop_and_resize, picture, WHOLE_FRAME, SIZE),
                "Pillow": lambda picture=picture: pillow(Image.fromarray(picture)),
                "libswscale": partial(swscale, VideoReformatter(), picture),
            }
        )
        rows.append([f"{width}×{height}", *times.values()])
    print_table(["Resizing, ms", *times], rows)

    jpeg = encode_jpeg(mosaic(arguments.data, 4000, 3000), quality=92)
    with ThreadPoolExecutor(2) as pool:
        times = race(
            {
                "teachbox": partial(ours, jpeg),
                "teachbox, two at once": lambda: list(pool.map(ours, [jpeg, jpeg])),
                "Pillow": lambda: pillow(Image.open(io.BytesIO(jpeg)).convert("RGB")),
            }
        )
    print_table(
        ["JPEG to 224×224, ms", *times], [[f"12 MP, {len(jpeg) / 1e6:.1f} MB", *times.values()]]
    )

    targets.at_most("Resizing 640×480, ms", rows[0][1], 0.25)
    targets.at_least("12 megapixels on one core, × Pillow", times["Pillow"] / times["teachbox"], 3)
