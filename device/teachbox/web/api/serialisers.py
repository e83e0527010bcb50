"""The JSON forms of teachbox's own objects. docs/http-api.md describes them."""

import heapq
import time
from dataclasses import astuple
from typing import TypeAlias

from teachbox.core.arrays import Vectors
from teachbox.core.prediction import Prediction, answer_fields, unjudged_fields
from teachbox.core.region import Region
from teachbox.live import events
from teachbox.live.recent import Moment
from teachbox.store import Take
from teachbox.store.records import Example
from teachbox.web.api.context import WatcherContext

Json: TypeAlias = dict[str, object]

_VISIBLE_SCORE = 0.005  # keeps a reading small when there are a thousand classes
_LIKELIEST = 8


def state(context: WatcherContext) -> Json:
    watcher = context.watcher
    background, keys = watcher.class_list.background, watcher.class_list.own_keys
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
        "stand_in": watcher.stood_in_for,
        "history": context.history is not None,
        "advising": context.adviser.progress,
        "sync": watcher.sync_state,
        "reading": watcher.reading and reading(watcher.reading),
    }


def verdict(given: events.Verdict) -> Json:
    return _stamp(given) | answer_fields(given)


def reading(given: events.Reading) -> Json:
    scores = given.prediction.scores.items() if given.prediction else ()
    level = given.sample.level
    flaws = given.prediction.flaw_map if given.faulty and given.prediction else None
    return answer_fields(given) | {
        "known": given.prediction is not None and given.prediction.label is not None,
        "faulty": given.faulty,
        "flaw_map": flaws and {"values": grid(flaws.values), "region": astuple(flaws.region)},
        "scores": {label: _rounded(score) for label, score in scores if score >= _VISIBLE_SCORE},
        "level": level and _rounded(level),
    }


def explained(prediction: Prediction) -> Json:
    return answer_fields(prediction) | {
        "scores": {label: _rounded(score) for label, score in prediction.scores.items()},
        "nearest": [
            each._asdict() | {"share": _rounded(each.share)} for each in prediction.nearest
        ],
        **unjudged_fields(prediction),
    }


def likeliest(prediction: Prediction | None) -> list[str]:
    scores = prediction.scores if prediction else {}
    return [each for each in heapq.nlargest(_LIKELIEST, scores, scores.__getitem__) if scores[each]]


def grid(values: Vectors) -> object:
    return values.astype(float).round(2).tolist()


def example(given: Example) -> Json:
    return {"id": given.id, "label": given.label, "has_media": given.has_media}


def take(given: Take | None) -> Json | None:
    return given and given._asdict() | {"region": astuple(Region.parse(given.region))}


def moments(context: WatcherContext) -> list[Json]:
    return [moment(context, each) for each in context.moments.recent()]


def moment(context: WatcherContext, given: Moment) -> Json:
    """A class that has been renamed since is found by its example that was nearest."""
    reading, prediction = given.reading, given.reading.prediction
    renamed: dict[str | None, str] = {
        each.label: now.label
        for each in (prediction.nearest if prediction else ())
        if each.label not in context.watcher.classes and (now := context.store.example(each.id))
    }
    return answer_fields(reading) | {
        "id": given.id,
        "kind": given.kind,
        "age": round(time.monotonic() - given.noted, 1),
        "label": renamed.get(reading.label, reading.label),
        "best": renamed.get(reading.best, reading.best),
        "likeliest": [renamed.get(label, label) for label in likeliest(prediction)],
    }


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
