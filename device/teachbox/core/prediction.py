"""What a store answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Neighbour(NamedTuple):
    """A taught example that explains an answer."""

    id: str
    label: str
    take: str
    share: float  # of the segments, in which it was the nearest of its class


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str | None  # None for unknown
    best: str | None  # the top class, even then; None only for silence
    confidence: float  # the score of `best`
    scores: Mapping[str, float]  # of every class; they add up to 1
    nearest: Sequence[Neighbour] = ()  # those of `best` first
    familiarity: float = 1.0  # below 0 is unknown; about 1 is as near as taught examples lie
