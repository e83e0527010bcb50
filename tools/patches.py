"""Fit the projections that a manifest's [[patches]] name, on any varied photos.

    python -m tools.patches mine.toml photos/ --depth 16

Things are cut from the photos and each is shown twice: at two sizes, in two places and lights. The
projection keeps the directions in which patches differ most from each other, for how little they
differ between those two views. This is linear discriminant analysis, and it needs no labels.
Stores are tied to the very bytes of the files, so new ones make a new model.
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PIL import Image

from teachbox.core.region import WHOLE_FRAME
from teachbox.extractors.loading import locate
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.network import open_inference
from teachbox.extractors.patches import Patcher
from teachbox.extractors.weights import read_weights
from teachbox.media.images import crop_and_resize
from teachbox.media.walk import walk
from tools.combiner import staging
from tools.combiner.material import Scenery
from tools.kit.simulated_camera import HEIGHT, SIZE, daylight, film

_RIDGE = 0.002  # of the mean variance between views, for each channel: more channels overfit more


def two_views(scenery, random):
    """A cut-out, then for each view: the frame, the thing's scale and where its middle is."""
    [thing], size, place = scenery.thing(random), random.uniform(0.45, 1.1), None
    views = []
    for share in 1, random.uniform(0.5, 1):
        place = place if place and random.random() < 0.4 else staging.place(scenery, random)
        scale, at = share * size * HEIGHT / max(thing.size), random.uniform(0.35, 0.65, 2)
        frame = place.copy()
        staging.paste(frame, thing.rotate(random.normal(0, 7), Image.BILINEAR), scale, at)
        relit = random.random() < 0.6
        light = daylight(random, random.random() < 0.3) if relit else staging.steady_light(random)
        views.append((film(np.asarray(frame), light, random), scale, at))
    return thing, views


def same_patches(thing, views, grid):
    """The patches of the two views that show the same spot of the thing."""
    (_, first_scale, first_at), (_, scale, at) = views
    shape = np.array([grid.columns, grid.rows])
    places = np.c_[np.divmod(np.arange(grid.patches), grid.columns)][:, ::-1] / shape
    from_middle = (places - at) * SIZE / scale
    pixels = np.rint(from_middle + np.divide(thing.size, 2)).astype(int)
    there = np.rint((from_middle * first_scale / SIZE + first_at) * shape).astype(int)
    shown = ((pixels >= 0) & (pixels < thing.size) & (there >= 0) & (there < shape)).all(axis=1)
    shown[shown] = np.asarray(thing)[pixels[shown, 1], pixels[shown, 0], 3] > 0
    return there[shown] @ [1, grid.columns], np.flatnonzero(shown)


def discriminant(first, second, depth):
    """The v with the greatest vᵀTv / vᵀWv, where T is the total scatter and W that within pairs."""
    both, differences = np.concatenate([first, second]), first - second
    within = differences.T @ differences / (2 * len(differences))
    within += _RIDGE * np.trace(within) * np.eye(len(within))
    whitening = np.linalg.inv(np.linalg.cholesky(within.astype(np.float64)))
    axes = np.linalg.eigh(whitening @ np.cov(both.T) @ whitening.T)[1][:, ::-1][:, :depth]
    matrix = whitening.T @ axes
    return np.vstack([matrix, -both.mean(axis=0) @ matrix]).astype(np.float32)


def fit_projections(manifest, folder, scenery, depths, things):
    given, first = manifest.input, manifest.input.layout == "NCHW"
    plain = [replace(patches, projection=None) for patches in manifest.patches]
    patchers = [Patcher(patches, folder, channels_first=first) for patches in plain]
    content, _ = read_weights(manifest, folder)
    run = open_inference(content, [patches.tap for patches in plain], given.example())
    random, pairs = np.random.default_rng(0), [([], []) for _ in plain]
    for _ in range(things):
        thing, views = two_views(scenery, random)
        crops = [crop_and_resize(frame, WHOLE_FRAME, given.size) for frame, *_ in views]
        maps = zip(*(run(given.prepare(crop)) for crop in crops), strict=True)
        for patcher, tensors, sides in zip(patchers, maps, pairs, strict=True):
            chosen = same_patches(thing, views, patcher.grid(tensors[0].shape))
            for side, tensor, patches in zip(sides, tensors, chosen, strict=True):
                side.append(patcher.features(tensor)[patches])
    return [
        discriminant(*map(np.concatenate, sides), depth)
        for sides, depth in zip(pairs, depths, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest")
    parser.add_argument("photos", type=Path, nargs="+", help="folders; every second photo is used")
    parser.add_argument("--depth", type=int, nargs="+", required=True, help="for each [[patches]]")
    parser.add_argument("--things", type=int, default=2500)
    arguments = parser.parse_args()
    _, path = locate(arguments.manifest)
    manifest = read_manifest(path)
    files = [path.parent / each.projection for each in manifest.patches if each.projection]
    if not len(files) == len(manifest.patches) == len(arguments.depth):
        parser.error("each [[patches]] needs a `projection` to write, and a --depth")
    if existing := [file for file in files if file.exists()]:
        parser.error(f"{existing[0]} exists, and stores may be tied to it; name another file")
    groups = [list(walk([folder], "picture"))[::2] for folder in arguments.photos]
    if not all(groups):
        parser.error("each folder must hold some photos")
    fitted = fit_projections(
        manifest, path.parent, Scenery(groups), arguments.depth, arguments.things
    )
    for file, projection in zip(files, fitted, strict=True):
        with file.open("wb") as output:
            np.save(output, projection)
        print(f"{file}: {len(projection) - 1} channels to {projection.shape[1]}")


if __name__ == "__main__":
    main()
