"""The real pictures that episodes are made of, in two folds that share no room, thing or set."""

import csv
import io
import tarfile
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

FOLDS = 0, 1
_PHOTO_SETS = ("hand-signs", "flowers"), ("rock-paper-scissors", "rubbish")


class Scenery:
    """Groups of photos, from which places and things are made up."""

    def __init__(self, scenery):
        self.scenery = scenery

    @cached_property
    def places(self):
        return [open_picture(path) for group in self.scenery for path in group[::9]]

    def photo(self, random):
        return open_picture(pick(pick(self.scenery, random), random))

    def thing(self, random):
        """The cut-outs of something from a photo, or of something drawn."""
        if random.random() < 0.15:
            return [_drawing(random)]
        photo = self.photo(random)
        return [_keyed(photo) or cut_out(photo, random)]


class Material(Scenery):
    """One fold, or with None all, of the folder that holds data/images and data/real."""

    def __init__(self, data, fold):
        self.fold = fold
        self._images, self._real = Path(data, "data", "images"), Path(data, "data", "real")
        # The benchmark of fixed cameras gets the other half of each set.
        sets = [sorted(chain(*classes.values()))[::2] for classes in self.photo_sets.values()]
        super().__init__([*sets, [path for teach, _ in self.groceries.values() for path in teach]])

    def _half(self, items):
        return sorted(items)[slice(None) if self.fold is None else slice(self.fold, None, 2)]

    @cached_property
    def photo_sets(self):
        """{set: {class: paths}}"""
        names = chain(*self._half(_PHOTO_SETS))
        return {name: _classes(self._images / name) for name in names}

    @cached_property
    def small_photos(self):
        """{class: files} from CIFAR-10."""
        classes = defaultdict(list)
        with tarfile.open(self._images / "cifar10-lossless.tar.xz") as archive:
            for member in archive:
                if member.name.endswith(".png"):
                    content = io.BytesIO(archive.extractfile(member).read())
                    classes[Path(member.name).parent.name].append(content)
        return {label: classes[label] for label in self._half(classes)}

    @cached_property
    def groceries(self):
        """{product: (paths to teach, paths to test)}"""
        teach, test = (_classes(self._real / "groceries" / part) for part in ("teach", "test"))
        return {label: (teach[label], test[label]) for label in self._half(teach)}

    @cached_property
    def rooms(self):
        """For each room, {gesture: (the video of a press, later frames)}."""
        return [
            {g.name: (g / "take.mp4", sorted(g.glob("later/*"))) for g in sorted(room.iterdir())}
            for room in self._half((self._real / "gestures").iterdir())
        ]

    @cached_property
    def _backdrops(self):
        """One that shows a room of the gestures goes to that room's fold."""
        paths = sorted((self._real / "backdrops").iterdir())
        rooms = [room.name for room in sorted((self._real / "gestures").iterdir())]
        return [
            p
            for p in paths
            if (rooms.index(p.stem) if p.stem in rooms else 0) % 2 == self.fold or self.fold is None
        ]

    @cached_property
    def places(self):
        """Empty rooms and the car park."""
        return list(map(open_picture, self._backdrops))

    @cached_property
    def parking_spaces(self):
        """For each space: its box in fractions of the frame, and {state: frames}."""
        boxes, frames = {}, defaultdict(lambda: defaultdict(list))
        with (self._real / "parking" / "spaces.csv").open() as file:
            for row in csv.DictReader(file):
                boxes[row["space"]] = [float(row[k]) for k in ("left", "top", "width", "height")]
                frames[row["space"]][row["state"]].append(self._real / "parking" / row["frame"])
        mixed = [s for s in boxes if len(frames[s]) > 1 and min(map(len, frames[s].values())) > 3]
        return [(boxes[space], frames[space]) for space in self._half(mixed)]

    @cached_property
    def objects(self):
        """For each real thing, its cut-outs from several angles."""
        folders = self._half((self._real / "objects").iterdir())
        return [[Image.open(path).convert("RGBA") for path in sorted(f.iterdir())] for f in folders]


def pick(items, random):
    return items[random.integers(len(items))]


@lru_cache(4096)
def open_picture(file):
    with Image.open(file) as picture:
        picture.thumbnail((1280, 1280))
        return picture.convert("RGB")


def cut_out(photo, random):
    """A part of the photo, in a random outline."""
    part = crop(photo, random, 0.4).resize(random.integers(70, 160, 2).tolist())
    part.putalpha(_outline(part.size, random))
    return part


def crop(photo, random, least):
    """At least that share of each side."""
    size = np.array(photo.size) * least ** random.random()
    corner = random.uniform(0, 1, 2) * (photo.size - size)
    return photo.crop(np.round([*corner, *(corner + size)]).tolist())


def _classes(folder):
    return {path.name: sorted(path.iterdir()) for path in sorted(folder.iterdir()) if path.is_dir()}


def _outline(size, random):
    mask = Image.new("L", size)
    draw, box = ImageDraw.Draw(mask), (0, 0, size[0] - 1, size[1] - 1)
    if random.random() < 0.5:
        draw.rounded_rectangle(box, random.uniform(0, min(size) / 2), fill=255)
    else:
        angles = np.linspace(0, 2 * np.pi, random.integers(5, 14), endpoint=False)
        radii = random.uniform(0.6, 1, (len(angles), 1))
        corners = (1 + radii * np.c_[np.cos(angles), np.sin(angles)]) * size / 2
        draw.polygon(corners.ravel().tolist(), fill=255)
    return mask


def _keyed(photo):
    """What differs from the photo's plain background, if it has one and that is a fair part."""
    pixels = np.asarray(photo.filter(ImageFilter.BoxBlur(1)), np.float32)
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    background = np.median(border, axis=0)
    differs = np.abs(pixels - background).max(axis=2) > 45
    if np.median(np.abs(border - background)) > 15 or not 0.12 < differs.mean() < 0.7:
        return None
    mask = Image.fromarray(differs).convert("L").filter(ImageFilter.BoxBlur(3))
    thing = photo.copy()
    thing.putalpha(mask.point(lambda level: 255 * (level > 100)))
    return thing.crop(thing.getbbox())


def _drawing(random):
    """A plain-coloured thing with a few marks, like a toy or a tool."""
    size = random.integers(60, 160, 2)
    thing = Image.new("RGB", size.tolist(), tuple(random.integers(256, size=3)))
    for _ in range(random.integers(5)):
        mark = random.integers(8, size * 0.8).tolist()
        corner = random.integers(0, size - mark).tolist()
        thing.paste(tuple(random.integers(256, size=3)), tuple(corner), _outline(mark, random))
    thing.putalpha(_outline(thing.size, random))
    return thing
