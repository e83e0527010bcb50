"""Rectangles and words, saved as SVG or through Pillow."""

from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias
from xml.sax.saxutils import escape

from PIL import Image, ImageDraw, ImageFont

from teachbox.errors import InputError

SUFFIXES = ".png", ".svg", ".jpg", ".jpeg", ".pdf"
INK = "#1f2933"

Anchor: TypeAlias = Literal["start", "middle", "end"]

_SCALE = 2  # pixels to a unit
_PILLOW_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


class _Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    colour: str


class _Words(NamedTuple):
    text: str
    x: float
    baseline: float
    anchor: Anchor
    size: int
    colour: str


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"The plot's name must end in one of {', '.join(SUFFIXES)}, unlike {path}."
        )


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._width, self._height = width, height
        self._rectangles = [_Rectangle(0, 0, width, height, "#ffffff")]
        self._words: list[_Words] = []

    def rectangle(self, left: float, top: float, width: float, height: float, colour: str) -> None:
        self._rectangles.append(_Rectangle(left, top, width, height, colour))

    def write(
        self, text: str, x: float, y: float, anchor: Anchor, size: int = 13, colour: str = INK
    ) -> None:
        """`y` is the middle of the line."""
        self._words.append(_Words(text, x, y + 0.35 * size, anchor, size, colour))

    def save(self, path: Path) -> None:
        check_suffix(path)
        try:
            if path.suffix.lower() == ".svg":
                path.write_text(self._svg(), encoding="utf-8")
            else:
                self._image().save(path)
        except OSError as error:
            raise InputError(f"The plot {path} can't be saved: {error.strerror}.") from error

    def _svg(self) -> str:
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{self._width}" '
                f'height="{self._height}" font-family="sans-serif">',
                *(
                    f'<rect x="{x:g}" y="{y:g}" width="{w:g}" height="{h:g}" fill="{fill}"/>'
                    for x, y, w, h, fill in self._rectangles
                ),
                *(
                    f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" font-size="{size}" '
                    f'fill="{fill}">{escape(text)}</text>'
                    for text, x, y, anchor, size, fill in self._words
                ),
                "</svg>\n",
            ]
        )

    def _image(self) -> Image.Image:
        image = Image.new("RGB", (_SCALE * self._width, _SCALE * self._height))
        draw = ImageDraw.Draw(image)
        for x, y, width, height, fill in self._rectangles:
            draw.rectangle([_SCALE * edge for edge in (x, y, x + width, y + height)], fill)
        for text, x, y, anchor, size, fill in self._words:
            font = ImageFont.load_default(_SCALE * size)
            draw.text((_SCALE * x, _SCALE * y), text, fill, font, _PILLOW_ANCHORS[anchor])
        return image
