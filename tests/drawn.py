"""Drawn scenes as pictures, files and videos, for tests that must run in a plain clone."""

from functools import cache

import av
import numpy as np
from PIL import Image

from teachbox.demo import scenes


@cache
def view(label, number=0):
    return scenes.example(label, np.random.default_rng([scenes.LABELS.index(label), number]))


def views(label, count=4):
    return [view(label, number) for number in range(count)]


def save_views(folder, label, count=4):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, picture in zip(paths, views(label, count), strict=True):
        Image.fromarray(picture).save(path)
    return paths


def save_video(path, pictures, rate=10):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=rate, bit_rate=8_000_000)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path
