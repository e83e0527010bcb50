"""The types of event that are about something seen or heard."""

from typing import Literal, TypeAlias, get_args

SightingType: TypeAlias = Literal["recognised", "faulty", "verdict", "unsure"]

SIGHTING_TYPES: tuple[SightingType, ...] = get_args(SightingType)


def class_of(event_type: str, label: str | None, best: str | None) -> str | None:
    """The class that a sighting is filed under. A verdict without a label has none."""
    return label if event_type == "verdict" else label or best
