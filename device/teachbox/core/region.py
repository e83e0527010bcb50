"""The part of a frame that is looked at."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self

from teachbox.errors import InputError

_DIGITS = 6  # as many as its text has, so that a stored region reads back the same
_ROUNDING = 1.5e-6


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle in fractions of the frame, so that it means the same at any resolution."""

    left: float = 0.0
    top: float = 0.0
    width: float = 1.0
    height: float = 1.0

    def __post_init__(self) -> None:
        for name in "left", "top", "width", "height":
            object.__setattr__(self, name, round(float(getattr(self, name)), _DIGITS))
        for start, length in (self.left, self.width), (self.top, self.height):
            if not (0 <= start < 1 and length > 0 and start + length <= 1 + _ROUNDING):
                raise InputError(
                    f"The region {self} is not inside the frame: give left,top,width,height "
                    "as fractions of it, such as 0.25,0.25,0.5,0.5."
                )

    @classmethod
    def parse(cls, given: "str | Iterable[float] | Region") -> Self:
        values = str(given).split(",") if isinstance(given, str | Region) else given
        try:
            left, top, width, height = map(float, values)
        except (TypeError, ValueError):
            raise InputError(
                f"A region is left,top,width,height, such as 0.25,0.25,0.5,0.5, not {given!r}."
            ) from None
        return cls(left, top, width, height)

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in astuple(self))

    def pixels(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in a frame of this size; at least one pixel."""
        left = min(round(self.left * width), width - 1)
        top = min(round(self.top * height), height - 1)
        right = min(round((self.left + self.width) * width), width)
        bottom = min(round((self.top + self.height) * height), height)
        return left, top, max(right, left + 1), max(bottom, top + 1)


WHOLE_FRAME = Region()
