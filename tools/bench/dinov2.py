"""A frame to its label with `dinov2`, beside its network as float in the usual recipe."""

import os
from itertools import cycle

import numpy as np
from PIL import Image

import teachbox
from tools.bench.frame import UsualRecipe
from tools.kit import timing
from tools.kit.datasets import camera_frames, photo_set
from tools.kit.report import print_table
from tools.models.convert_dinov2 import float_network

ONE_THREAD = True
TAUGHT = 10  # a class


class FloatDinov2(UsualRecipe):
    def embed(self, image):
        picture = np.asarray(image.resize((224, 224), Image.Resampling.BILINEAR))
        return self._session.run(["token"], {"picture": picture[None]})[0]


def run(arguments, targets):
    data, store = arguments.data, arguments.scratch / "store"
    classes = {label: paths[:TAUGHT] for label, paths in photo_set(data, "hand-signs").items()}
    frame, usual = cycle(camera_frames(data)), FloatDinov2(float_network().SerializeToString())
    usual.fit(classes.values())
    with teachbox.open(store, "dinov2") as box:
        for label, paths in classes.items():
            box.teach(label, paths)
        box.refit()
        [all_cores] = timing.race({"": lambda: box.classify(next(frame))}).values()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # the model takes the cores it may
    with teachbox.open(store) as box:
        times = timing.race(
            {
                "teachbox": lambda: box.classify(next(frame)),
                "usual recipe": lambda: usual.classify(Image.fromarray(next(frame))),
            },
            seconds_each=1,
        )
    header = "640×480 frame to label, ms", *times, "teachbox on all cores"
    print_table(header, [[10 * TAUGHT, *times.values(), all_cores]])
    targets.at_least("Frame to label, × usual", times["usual recipe"] / times["teachbox"], 2.5)
