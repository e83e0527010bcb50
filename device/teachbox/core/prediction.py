"""What a store answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from teachbox.core.region import Region

if TYPE_CHECKING:
    from teachbox.core.arrays import Vectors

# What every interface, and history, says of an answer.
ANSWER_FIELDS = "label", "best", "confidence", "area", "flaw"


def answer_fields(answer: object) -> dict[str, Any]:
    """For JSON, from a prediction or anything else that has those attributes."""
    values = ((name, getattr(answer, name)) for name in ANSWER_FIELDS)
    return {name: round(float(v), 4) if isinstance(v, Real) else v for name, v in values}


def unjudged_fields(prediction: "Prediction") -> dict[str, int]:
    """For JSON: why a part has neither a label nor a flaw, if that is so."""
    return {"parts_needed": prediction.parts_needed} if prediction.parts_needed else {}


def is_faulty(flaw: float | None) -> bool:
    return flaw is not None and flaw >= 1


class Neighbour(NamedTuple):
    """A taught example that explains an answer."""

    id: str
    label: str
    take: str
    share: float  # of the segments or patches, for which it was the nearest of its class


class Area(NamedTuple):
    """A rectangle, in fractions of the whole frame."""

    left: float
    top: float
    width: float
    height: float

    def within(self, region: Region) -> "Area":
        """From fractions of a region to those of its frame."""
        left, top = region.left + self.left * region.width, region.top + self.top * region.height
        sides = left, top, self.width * region.width, self.height * region.height
        return Area(*(round(side, 4) for side in sides))


class FlawMap(NamedTuple):
    """How unlike any good part each patch is, on the scale of `flaw`."""

    values: "Vectors"  # [row, column]
    region: Region  # the part of the frame that they cover


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str | None  # None for unknown, and for a part that has not been found good
    best: str | None  # the top class, even then; None only for silence
    confidence: float  # the score of `best`
    scores: Mapping[str, float]  # of every class; they add up to 1
    nearest: Sequence[Neighbour] = ()  # those of `best` first
    familiarity: float = 1.0  # below 0 is unknown; about 1 is usual for a taught thing
    area: Area | None = None  # where `label` was seen; None for unknown, and without patches
    # How much each patch of the region spoke for `best`, as [row, column], on no fixed scale.
    salience: "Vectors | None" = field(default=None, repr=False, compare=False)
    # If `best` is an inspected class:
    flaw: float | None = None  # 1 or more is faulty, and `area` is then the worst spot
    flaw_map: FlawMap | None = field(default=None, repr=False, compare=False)
    parts_needed: int = 0  # how many more good ones must be taught before any can be judged

    @property
    def faulty(self) -> bool:
        return is_faulty(self.flaw)
