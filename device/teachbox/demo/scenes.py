"""Things on a table, drawn afresh each time in another place, size, angle and light."""

import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from PIL import Image, ImageFilter
from PIL.ImageDraw import ImageDraw

from teachbox.core.arrays import Picture

MODEL = "mobilenet"

_WIDTH, _HEIGHT = 640, 480
_CANVAS = 400  # each thing is drawn on a square of this side
_CLEAR = (0, 0, 0, 0)
_FPS = 10
_SECONDS_EACH = 8


def _mug(pen: ImageDraw) -> None:
    pen.ellipse((230, 140, 370, 290), outline="#2f6db5", width=26)
    pen.rounded_rectangle((70, 90, 280, 340), 40, "#3b82d6", corners=(False, False, True, True))
    pen.rectangle((70, 200, 280, 235), "#eef4fb")
    pen.ellipse((70, 55, 280, 125), "#eef4fb")
    pen.ellipse((84, 68, 266, 118), "#4a2c17")


def _apple(pen: ImageDraw) -> None:
    pen.ellipse((60, 110, 250, 350), "#c9302c")
    pen.ellipse((150, 110, 340, 350), "#d63a32")
    pen.ellipse((245, 155, 295, 225), "#ee8a7d")
    pen.line((200, 135, 185, 55), "#5b3a1a", 14)
    pen.chord((195, 45, 305, 110), 0, 360, "#4c9a3f")


def _key(pen: ImageDraw) -> None:
    pen.ellipse((20, 130, 160, 270), outline="#d9a521", width=34)
    pen.rounded_rectangle((150, 183, 380, 217), 10, "#d9a521")
    for left, depth in (270, 255), (310, 240), (346, 265):
        pen.rectangle((left, 210, left + 24, depth), "#c48f14")


def _clock(pen: ImageDraw) -> None:
    pen.ellipse((50, 50, 350, 350), "#fbfaf5", "#2b2b33", 18)
    for hour in range(12):
        x, y = math.sin(hour * math.pi / 6), math.cos(hour * math.pi / 6)
        pen.line((200 + 105 * x, 200 + 105 * y, 200 + 124 * x, 200 + 124 * y), "#2b2b33", 7)
    pen.line((150, 165, 200, 200, 275, 135), "#2b2b33", 11, "curve")


_THINGS: dict[str, Callable[[ImageDraw], None]] = {
    "mug": _mug,
    "apple": _apple,
    "key": _key,
    "clock": _clock,
}
LABELS = tuple(_THINGS)


def example(label: str, rng: np.random.Generator) -> Picture:
    """A view that has never been drawn before, with a camera's noise."""
    scene = _scene(label, _table(rng.uniform(0.7, 1.1)), *rng.uniform(-1, 1, 4))
    light = rng.uniform(0.7, 1.15) * rng.uniform(0.92, 1.08, 3)
    noisy = np.asarray(scene) * light + rng.normal(0, 3, (_HEIGHT, _WIDTH, 1))
    picture: Picture = noisy.clip(0, 255).astype(np.uint8)
    return picture


def stream(rng: np.random.Generator) -> Iterator[tuple[Picture, float]]:
    """Endless frames with their durations, of each thing in turn being waved about."""
    table, phases = _table(1.0), rng.uniform(0, math.tau, 4)
    for frame in count():
        seconds = frame / _FPS
        label = LABELS[int(seconds // _SECONDS_EACH) % len(LABELS)]
        pose = np.sin(phases + seconds * np.array([0.9, 1.3, 0.7, 1.1]))
        yield np.asarray(_scene(label, table, *pose)), 1 / _FPS


def _table(shade: float) -> Image.Image:
    rows, columns = np.ogrid[:_HEIGHT, :_WIDTH]
    grain = 1 + 0.03 * np.sin(rows / 5 + 2 * np.sin(columns / 90 + rows / 70)) - rows / 4000
    return Image.fromarray((grain[..., np.newaxis] * shade * (214, 196, 168)).astype(np.uint8))


def _scene(
    label: str, table: Image.Image, across: float, down: float, size: float, turn: float
) -> Image.Image:
    """The four measures of the pose each run from -1 to 1."""
    thing = Image.new("RGBA", (_CANVAS, _CANVAS), _CLEAR)
    _THINGS[label](ImageDraw(thing))
    side = round(330 + 60 * size)
    thing = thing.rotate(25 * turn, Image.Resampling.BILINEAR).resize((side, side))
    left = round((_WIDTH - side) / 2 + 110 * across)
    top = round((_HEIGHT - side) / 2 + 45 * down)
    shadow = thing.getchannel("A").point(lambda alpha: alpha // 3).filter(ImageFilter.BoxBlur(9))
    scene = table.copy()
    scene.paste("black", (left + 10, top + 12), shadow)
    scene.paste(thing, (left, top), thing)
    return scene
