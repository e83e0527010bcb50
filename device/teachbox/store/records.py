"""What goes into the store and what comes out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from teachbox.core.arrays import Vectors


@dataclass(frozen=True, slots=True)
class NewExample:
    vectors: "Vectors"  # as it was seen, then any augmented views
    media: bytes | None = None  # its crop or clip


@dataclass(frozen=True, slots=True)
class Burst:
    """Near copies that count as one observation: a press's frames, a clip's windows, one photo."""

    examples: list[NewExample]
    source: str | None = None  # hash of the file

    def narrowed(self, width: int) -> "Burst":
        """With only the first values of each vector."""
        return Burst(
            [NewExample(e.vectors[:, :width], e.media) for e in self.examples], self.source
        )


class Take(NamedTuple):
    """The examples that were taught together, as far as they still share a label."""

    id: str
    label: str
    size: int
    taught: int  # Unix time, by a clock that may have been wrong
    region: str


class Example(NamedTuple):
    id: str
    label: str
    take: str
    burst: str
    has_media: bool
    source: str | None  # hash of the file


class Edit(NamedTuple):
    """What is undone or redone."""

    summary: str  # such as 'teach "mug"'
    examples: int  # how many it still applies to
