"""Making a sighting of an answer and its frame."""

from typing import cast

from teachbox.core.arrays import Picture
from teachbox.core.prediction import answer_fields
from teachbox.core.sightings import SightingType
from teachbox.live.events import Reading, Sighting, Verdict
from teachbox.sources.base import Frame


def sighting(
    event_type: SightingType,
    id: str,
    answer: Reading | Verdict,
    reading: Reading | None,
    frame: Frame | None,
) -> Sighting:
    fields = answer_fields(answer) | ({"path": frame.path} if frame and frame.path else {})
    picture = cast(Picture, frame.data) if frame and frame.data.ndim == 3 else None
    return Sighting(event_type, fields, reading, picture, id=id)
