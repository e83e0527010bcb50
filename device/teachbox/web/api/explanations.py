"""The reasons for an answer, in terms of the examples as they are now."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from teachbox.box import Box
from teachbox.core.prediction import Neighbour, Prediction, answer_fields
from teachbox.pipeline.teaching import sample_from_media
from teachbox.store import Store
from teachbox.web.api import serialisers
from teachbox.web.api.serialisers import Json

if TYPE_CHECKING:
    from teachbox.evaluation.results import Suspect

_NO_ANSWER = Prediction(None, None, 0.0, {})


def explain(store: Store, prediction: Prediction | None) -> Json:
    prediction = prediction or _NO_ANSWER
    salience, flaws = prediction.salience, prediction.flaw_map
    patches = None if salience is None else serialisers.grid(salience / (salience.max() or 1))
    return answer_fields(prediction) | {
        "likeliest": serialisers.likeliest(prediction),
        "nearest": still_taught(store, prediction.nearest),
        "patches": patches,
        "flaws": flaws and serialisers.grid(flaws.values),
    }


def explain_media(box: Box, media: bytes | None) -> Json:
    """For a stored crop or clip, which is classified anew."""
    sample = sample_from_media(box.modality, media)
    return explain(box.store, box.tracker(live=True).step(sample).prediction if sample else None)


def still_taught(store: Store, examples: Iterable["Neighbour | Suspect"]) -> list[Json]:
    """Each under its present label."""
    return [
        each._asdict() | serialisers.example(now)
        for each in examples
        if (now := store.example(each.id))
    ]
