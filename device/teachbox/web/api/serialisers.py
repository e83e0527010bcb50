"""The JSON forms of teachbox's own objects. docs/http-api.md describes them."""

import time
from dataclasses import astuple
from typing import TypeAlias

from teachbox.core.prediction import Prediction, answer_fields, unjudged_fields
from teachbox.core.region import Region
from teachbox.live import events
from teachbox.live.recent import Moment
from teachbox.live.watcher import Watcher
from teachbox.store import Take

Json: TypeAlias = dict[str, object]

_VISIBLE_SCORE = 0.005  # keeps a reading small when there are a thousand classes


def state(watcher: Watcher) -> Json:
    background = watcher.class_list.background
    keys = {label: key for key, label in reversed(watcher.class_list.keys().items())}
    return {
        "name": watcher.name,
        "medium": watcher.medium,
        "model": watcher.box.store.model.name,
        "classes": [
            {
                "label": label,
                "examples": examples,
                "background": label in background,
                "inspected": label in watcher.inspected,
                "parts_needed": watcher.inspected.get(label, 0),
                "key": keys.get(label),
            }
            for label, examples in watcher.classes.items()
        ],
        "region": astuple(watcher.region),
        "undo": watcher.to_undo,
        "redo": watcher.to_redo,
        "teaching": watcher.teaching,
        "lost": watcher.lost,
        "sync": watcher.sync_state,
        "reading": watcher.reading and reading(watcher.reading),
    }


def verdict(given: events.Verdict) -> Json:
    return _stamp(given) | answer_fields(given)


def reading(given: events.Reading) -> Json:
    scores = given.prediction.scores.items() if given.prediction else ()
    level = given.sample.level
    return answer_fields(given) | {
        "known": given.prediction is not None and given.prediction.label is not None,
        "faulty": given.faulty,
        "scores": {label: _rounded(score) for label, score in scores if score >= _VISIBLE_SCORE},
        "level": level and _rounded(level),
    }


def explained(prediction: Prediction) -> Json:
    return answer_fields(prediction) | {
        "scores": {label: _rounded(score) for label, score in prediction.scores.items()},
        "nearest": nearest(prediction),
        **unjudged_fields(prediction),
    }


def nearest(prediction: Prediction) -> list[Json]:
    return [each._asdict() | {"share": _rounded(each.share)} for each in prediction.nearest]


def take(given: Take | None) -> Json | None:
    return given and given._asdict() | {"region": astuple(Region.parse(given.region))}


def moment(given: Moment) -> Json:
    age = round(time.monotonic() - given.noted, 1)
    return {"id": given.id, "kind": given.kind, "age": age} | answer_fields(given.reading)


def event(given: events.Event) -> tuple[str, Json] | None:
    """Its name and data, or None if it only changes the state."""
    named = _named(given)
    return named and (named[0], _stamp(given) | named[1])


def _stamp(given: events.Event) -> Json:
    return {"id": given.id, "time": given.unix_time}


def _named(given: events.Event) -> tuple[str, Json] | None:
    match given:
        case events.Changed(label, previous, confidence):
            return "changed", {
                "label": label,
                "previous": previous,
                "confidence": _rounded(confidence),
                "area": given.area,
                "resumed": given.resumed,
                "faulty": given.faulty,
                "flaw": given.flaw and _rounded(given.flaw),
            }
        case events.Verdict():
            return "verdict", answer_fields(given)
        case events.TakeBegan(label):
            return "take_began", {"label": label}
        case events.TakeEnded(label, taught):
            return "take_ended", {"label": label, "take": take(taught)}
        case events.Undid(edit):
            return "undid", edit._asdict()
        case events.Redid(edit):
            return "redid", edit._asdict()
        case events.ClassesChanged():
            return "edited", {}
        case events.Fault(message):
            return "fault", {"message": message}
    return None


def _rounded(value: float) -> float:
    return round(float(value), 4)
