"""Composing frames: things in places, the states of a scene, and whatever blocks the view."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from tools.combiner.material import crop, cut_out, pick
from tools.kit import simulated_camera as camera
from tools.kit.simulated_camera import HEIGHT, SIZE, WIDTH

_VISIBLE_CHANGE = 25  # mean levels between two states
_HIDDEN = 0.15  # of the part that tells the states apart


def place(material, random):
    """A real room, a photo, or a plain wall or table."""
    kind = random.random()
    if kind < 0.35:
        picture = other_camera(random)(pick(material.places, random))
    elif kind < 0.7:
        picture = crop(material.photo(random), random, 0.2)
    else:
        shades = random.uniform(40, 230) + random.normal(0, 20, 3) + random.normal(0, 10, (3, 3, 1))
        picture = Image.fromarray(shades.clip(0, 255).astype(np.uint8)).resize(SIZE, Image.BICUBIC)
        for _ in range(random.integers(3)):  # an edge of furniture
            corner = random.uniform(-0.5, 1, 2) * SIZE
            box = [*corner, *(corner + random.uniform(0.1, 0.7, 2) * SIZE)]
            ImageDraw.Draw(picture).rectangle(box, _colour(random))
    return picture.resize(SIZE, Image.BILINEAR)


def show(place, thing, random, *, later=True, size=0.5, at=(0.5, 0.5)):
    """The thing in the place, `size` of the frame's height. `later`, it is a little turned."""
    frame = place.copy()
    if thing:
        cut = thing[0]
        if later:
            cut = pick(thing[1:], random) if len(thing) > 1 else _tilted(cut, random)
        paste(frame, cut, size * HEIGHT / max(cut.size), at)
    return np.asarray(frame)


def paste(frame, cut, scale, at):
    cut = cut.resize([max(round(side * scale), 1) for side in cut.size], Image.BICUBIC)
    corner = np.multiply(at, frame.size) - np.divide(cut.size, 2)
    frame.paste(cut, corner.round().astype(int).tolist(), cut)


def _tilted(cut, random):
    """As near as a flat cut-out comes to another angle."""
    width, height = cut.size
    corners = (np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * 1.1 - 0.05) * cut.size
    corners += random.normal(0, pick([0.04, 0.08, 0.12], random), (4, 2)) * cut.size
    cut = cut.transform((width, height), Image.QUAD, corners.ravel().tolist(), Image.BILINEAR)
    return ImageEnhance.Brightness(cut.rotate(random.normal(0, 7), Image.BILINEAR)).enhance(
        random.uniform(0.85, 1.15)
    )


def steady_light(random, level=1.0):
    gain = np.float32(level * random.uniform(0.95, 1.05))
    return lambda frame: frame * gain


def other_camera(random, *, zoom=True):
    """A function that gives pictures as another camera might: mirrored, tinted, softer, nearer."""
    mirrored, blur = random.random() < 0.5, pick([0, 0, 0.6], random)
    gains = np.exp(random.normal(0, 0.05, 3) + random.normal(0, 0.1))
    levels = (np.arange(256) * gains[:, None]).clip(0, 255).astype(int).ravel().tolist()
    margins = random.uniform(0, 0.1, 4) * zoom

    def change(picture):
        box = np.array([*margins[:2], *(1 - margins[2:])]) * (picture.size * 2)
        picture = picture.crop(box.round().tolist()).point(levels)
        picture = picture.filter(ImageFilter.GaussianBlur(blur * picture.width / 224))
        return ImageOps.mirror(picture) if mirrored else picture

    return change


def other_style(material, random):
    """A function that makes another set out of a set of photos, whose classes overlap otherwise."""
    table, change = place(material, random), other_camera(random, zoom=False)

    def on_the_table(photo):
        frame = table.copy()
        paste(
            frame,
            photo.convert("RGBA"),
            0.75 * HEIGHT / max(photo.size),
            random.normal(0.5, 0.05, 2),
        )
        return frame

    styles = [
        lambda photo: photo,
        lambda photo: photo.convert("L").convert("RGB"),
        lambda photo: crop(photo, random, 0.55),
        lambda photo: photo.rotate(90 * random.integers(4), expand=True),
        on_the_table,
    ]
    style = pick(styles, random) if random.random() < 0.7 else styles[0]
    return lambda photo: style(change(photo))


def states(material, random):
    """Frames that differ in one part; that part's box; and a function that cuts out the region."""
    kind = random.random()
    if kind < 0.7:
        share = 0.1 if kind < 0.35 else 0.03 if kind < 0.6 else random.uniform(0.05, 0.25)
        photos, change = pick(material.scenery, random), pick(camera.PATCH_KINDS, random)
        frames, (left, top, side) = camera.two_states(photos, random, share, change)
        part, region = (left, top, left + side, top + side), (0, 0, WIDTH, HEIGHT)
        if share == 0.03:
            around = camera.region_around(left, top, side, random.choice([1.5, 1.5, 3, 5]))
            region = around.pixels(*SIZE)
    else:
        frames, part = door(material, random)
        margins = np.subtract(part[2:], part[:2]) * random.choice([0.1, 0.3, 9, 9])
        region = np.r_[part[:2] - margins, part[2:] + margins].clip(0, SIZE * 2).astype(int)
    return frames, part, lambda frame: frame[region[1] : region[3], region[0] : region[2]]


def door(material, random):
    """A large rectangle in a frame, which is plain, slatted, dark or open to another view."""
    scene = place(material, random)
    size = random.uniform(0.15, 0.55, 2) * SIZE
    corner = random.uniform(0.1, 0.9, 2) * (SIZE - size)
    part = np.r_[corner, corner + size].astype(int)
    if random.random() < 0.6:
        border = random.uniform(3, 30) * np.array([-1, -1, 1, 1])
        ImageDraw.Draw(scene).rectangle((part + border).tolist(), _colour(random))
    frames, count, size = [], random.choice([2, 2, 2, 3, 4]), (part[2:] - part[:2]).tolist()
    while len(frames) < count:
        panel = crop(material.photo(random), random, 0.3).resize(size)
        if random.random() < 0.5:
            panel = Image.new("RGB", size, _colour(random))
            for row in range(0, size[1], random.integers(8, 200)):
                ImageDraw.Draw(panel).line((0, row, size[0], row), (90, 90, 90))
        frame = scene.copy()
        frame.paste(
            ImageEnhance.Brightness(panel).enhance(pick([1, 1, 0.2], random)), tuple(part[:2])
        )
        pixels, inside = np.asarray(frame), np.s_[part[1] : part[3], part[0] : part[2]]
        if all(
            np.abs(f[inside] - pixels[inside].astype(int)).mean() > _VISIBLE_CHANGE for f in frames
        ):
            frames.append(pixels)
    return frames, tuple(part)


def block(frame, part, material, random):
    """The frame with a person or thing before it, and whether that hides much of the part."""
    middle, size = np.add(part[:2], part[2:]) / 2, np.subtract(part[2:], part[:2])
    kind = random.random()
    if kind < 0.45:
        cut = figure(random)
    elif kind < 0.75:  # plain and boxy, like a vehicle
        cut = cut_out(Image.new("RGB", (9, 9), _colour(random)), random)
        cut.paste(_colour(random), (cut.width // 5, 10, cut.width * 4 // 5, cut.height // 3))
    else:
        cut = material.thing(random)[0]
    at = (middle + random.normal(0, pick([0.25, 0.5, 1.5], random), 2) * size) / SIZE
    blocked = Image.fromarray(frame)
    paste(blocked, cut, size.max() * random.uniform(0.7, 2) / max(cut.size), at.clip(0, 1))
    blocked = np.asarray(blocked)
    covered = (blocked != frame).any(axis=2)[part[1] : part[3], part[0] : part[2]]
    return blocked, covered.mean() > _HIDDEN


def figure(random):
    person = Image.new("RGBA", (60, 160))
    draw, stride, trousers = ImageDraw.Draw(person), random.uniform(0, 14), _colour(random)
    for hip, foot in (21, 21 - stride), (39, 39 + stride):
        draw.line((hip, 85, foot, 160), trousers, 16)
    draw.rounded_rectangle((6, 25, 54, 95), 12, _colour(random))
    draw.ellipse(
        (19, 0, 41, 27), tuple((random.uniform(0.4, 1.1) * np.array([215, 170, 140])).astype(int))
    )
    return person


def _colour(random):
    """Mostly greyish, and often very dark or light, as doors, cars and clothes are."""
    grey = pick([30, 220, random.uniform(0, 255)], random)
    return tuple(random.normal(grey, pick([6, 6, 60], random), 3).clip(0, 255).astype(int).tolist())
