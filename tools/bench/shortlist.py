"""How often a shortlist of classes answers a real picture as a scan of every class does.

Each of 1,000 classes is one to three photos, taught as ten views: cropped anew, in other light.
Queries are new views, a fifth of them of untaught photos. Many classes are near twins.
"""

import numpy as np
from PIL import Image

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.store import Burst, NewExample
from tools.kit.agreement import agreement
from tools.kit.datasets import PHOTO_SETS, photo_set

CLASSES, VIEWS, QUERIES = 1000, 10, 3000


def view(path, rng):
    photo = np.asarray(Image.open(path).convert("RGB"))
    sides = (rng.uniform(0.5, 1, 2) * photo.shape[:2]).astype(int)
    top, left = rng.integers(photo.shape[:2] - sides + 1)
    lit = photo[top:, left:][: sides[0], : sides[1]] * rng.uniform(0.7, 1.2, 3)
    return lit.clip(0, 255).astype(np.uint8)


def run(arguments, targets):
    rng, sets = np.random.default_rng(0), (photo_set(arguments.data, name) for name in PHOTO_SETS)
    photos = rng.permutation([path for each in sets for paths in each.values() for path in paths])
    *classes, _ = np.split(photos, (1 + np.arange(CLASSES) % 3).cumsum())
    with teachbox.open(arguments.scratch / "store") as box:

        def embed(paths, count):
            views = (view(path, rng) for path in rng.choice(paths, count))
            return box.embed_many(views, patches=True)

        for number, paths in enumerate(classes):
            bursts = [Burst([NewExample(vector[None])]) for vector in embed(paths, VIEWS)]
            box.add(str(number), bursts, WHOLE_FRAME)
        box.refit()
        queries = embed(photos[: 2 * CLASSES * 5 // 4], QUERIES)
        targets.at_least("% as the full scan", agreement(box, queries), 99.9)
