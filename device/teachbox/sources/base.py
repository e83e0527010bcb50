"""The one interface behind which every source stands."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from teachbox.core.arrays import Picture, Sound
from teachbox.core.region import Region


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture, or the next block of sound."""

    data: Picture | Sound
    time: float  # seconds: into the file, or time.monotonic() when live; of a block's end
    path: str | None = None  # the file or topic that it came from
    continues: bool = True  # False when it does not follow on from the frame before
    frozen: bool = False  # a live picture that has been the very same for too long


@dataclass(frozen=True, slots=True)
class MissingFrame:
    """Stands in for a frame that did not come: a live source is lost, or a file is unreadable."""

    reason: str  # one plain sentence, free of passwords


@dataclass(frozen=True, slots=True)
class Quiet:
    """A pushed source is in order, and has no picture to give."""

    fault: str | None = None  # what was wrong with the one that came


Arrival: TypeAlias = Frame | MissingFrame | Quiet


class Demand(NamedTuple):
    """What is needed of a source of pictures right now, so that it can spare itself the rest."""

    regions: Sequence[Region]  # that are looked at
    size: tuple[int, int]  # of the whole picture, at which each region fills its model's input
    urgent: bool  # even the smallest change must show in the next frame


Ask: TypeAlias = Callable[[], Demand]


class Source(Protocol):
    """A live source yields its newest picture or all new sound; any other yields every frame.

    A live source never ends by itself and never blocks for 20 s: while it is lost it yields a
    `MissingFrame` at least once a second, and keeps reopening the device.
    """

    @property
    def name(self) -> str:
        """Fit for showing and logging."""

    @property
    def live(self) -> bool: ...

    def __iter__(self) -> Iterator[Arrival]: ...

    def close(self) -> None:
        """End the iteration promptly and free the device. Any thread may call it, and again."""
