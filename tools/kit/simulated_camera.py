"""Turns real photos into camera frames: two states of one scene, other light, a shaky hand.

It shares nothing with the light that the model was trained to ignore, so as to test that fairly.
"""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from teachbox import Region

WIDTH, HEIGHT = SIZE = 320, 240
PATCH_KINDS = "appears", "is replaced", "is painted", "goes dark", "is moved in", "changes hue"
_LEAST_CHANGE = 25  # mean levels; below that, people can hardly see a patch either
_GAMMA = 2.2
_NIGHT_BANDS = np.array([0.6, 0.3, 0.1])
_DOWN, _ACROSS = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j].astype(np.float32)


def resized(picture):
    return np.asarray(Image.fromarray(picture).resize(SIZE, Image.BILINEAR))


def open_photo(path):
    with Image.open(path) as photo:
        return resized(np.asarray(photo.convert("RGB")))


def turned(path, degrees):
    """The photo on a table of its own border's colour, turned under the camera."""
    photo = open_photo(path)
    table = np.median(np.concatenate([photo[0], photo[-1], photo[:, 0], photo[:, -1]]), axis=0)
    colour = tuple(table.astype(int).tolist())
    return np.asarray(Image.fromarray(photo).rotate(degrees, Image.BILINEAR, fillcolor=colour))


def two_states(photos, random, share, kind):
    """Two frames that differ in a square of that share of the width, and the square's place.

    A third of the squares touch a side, and as many the top or bottom.
    """
    side = round(share * WIDTH)

    def photo():
        return open_photo(photos[random.integers(len(photos))])

    def miniature():
        return np.asarray(Image.fromarray(photo()[40:200, 80:240]).resize((side, side)))

    while True:
        first = photo().copy()
        second = first.copy()
        left, top = (round(np.clip(random.uniform(-0.25, 1.25), 0, 1) * (n - side)) for n in SIZE)
        place = np.s_[top : top + side, left : left + side]
        match kind:
            case "appears":
                second[place] = miniature()
            case "is replaced":
                first[place], second[place] = miniature(), miniature()
            case "is painted":
                second[place] = random.integers(256, size=3)
            case "changes hue":
                first[place] = random.permutation([220, 40, random.integers(40, 220)])
                second[place] = np.roll(first[place], 1, axis=2)
            case "goes dark":
                second[place] //= 4
            case "is moved in":
                second[place] = np.roll(first, random.integers(side, 200, 2), (0, 1))[place]
        if np.abs(first[place].astype(int) - second[place]).mean() >= _LEAST_CHANGE:
            return (first, second), (left, top, side)


def differ_at_night(frames):
    """Whether a patch shows without its hue."""
    grey = np.abs((frames[0].astype(int) - frames[1]) @ _NIGHT_BANDS)
    return grey[(frames[0] != frames[1]).any(axis=2)].mean() >= _LEAST_CHANGE


def region_around(left, top, side, width):
    """A square region so many patches wide."""
    width *= side
    left = np.clip(left + (side - width) / 2, 0, WIDTH - width)
    top = np.clip(top + (side - width) / 2, 0, HEIGHT - width)
    return Region(left / WIDTH, top / HEIGHT, width / WIDTH, width / HEIGHT)


def daylight(random, shadow=True):
    """A function that lights a frame: a quarter to twice as bright, warm or cold, and unevenly."""
    warmth = random.uniform(-0.3, 0.3)
    colour = np.exp(
        np.array([warmth, random.uniform(-0.1, 0.1), -warmth]) + random.uniform(-1.4, 0.6)
    )
    lamp = np.hypot(_ACROSS - random.uniform(-1, 1), _DOWN - random.uniform(-1, 1))
    field = np.exp(random.uniform(0, 0.5) * (1 - lamp))
    if shadow:
        mask = Image.new("L", SIZE)
        corners = random.uniform(-0.4, 1.4, (3, 2)) * SIZE
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), fill=255)
        mask = mask.filter(ImageFilter.GaussianBlur(random.uniform(2, 20)))
        field = field * (1 - random.uniform(0.4, 0.75) * np.asarray(mask) / 255)
    gains = ((field[..., None] * colour) ** (1 / _GAMMA)).astype(np.float32)
    contrast = np.float32(random.uniform(0.85, 1.2))
    return lambda frame: 255 * np.minimum(frame * gains / 255, 1) ** contrast


def night(random):
    """An infrared camera's view: grey, dim and fading from the middle."""
    lamp = random.uniform(0.4, 0.7) * (1 - random.uniform(0.1, 0.25) * (_ACROSS**2 + _DOWN**2))
    return lambda frame: (frame @ _NIGHT_BANDS * lamp)[..., None].repeat(3, axis=2)


STRANGE_LIGHTS = {
    "nearly dark": lambda frame: frame * 0.03,
    "glare": lambda frame: frame * 6.0 + 90,
    "a red lamp": lambda frame: frame * [1, 0.08, 0.08],
    "sun through blinds": lambda frame: (
        frame * np.where(np.sin(25 * _DOWN) > 0, 1.5, 0.3)[..., None]
    ),
    "fog": lambda frame: frame * 0.08 + 170,
}


def film(frame, light, random, shake=0.0):
    """One frame in that light, with noise and JPEG. `shake` is how far the framing may move."""
    picture = Image.fromarray(frame)
    if shake:
        picture = picture.rotate(random.uniform(-50, 50) * shake, Image.BILINEAR)
    margins = random.uniform(0, 1, 4) * (1 + shake * np.array(SIZE * 2))
    box = margins[0], margins[1], WIDTH - margins[2], HEIGHT - margins[3]
    lit = light(np.asarray(picture.resize(SIZE, Image.BILINEAR, box)))
    noisy = lit + 2.5 * random.standard_normal((HEIGHT, WIDTH, 1), np.float32)
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=85)
    return np.asarray(Image.open(file))
