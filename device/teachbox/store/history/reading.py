"""Listing and counting entries. Each has its classes' present names."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from teachbox.core.event_ids import first_at, id_text, time_of
from teachbox.core.prediction import ANSWER_FIELDS
from teachbox.core.sightings import class_of
from teachbox.store.class_ids import class_labels
from teachbox.store.history.file import QUARTER_SECONDS, connected, source_of
from teachbox.store.history.selection import Selection
from teachbox.store.history.writing import Media
from teachbox.store.store import Store

Row: TypeAlias = dict[str, Any]
Period: TypeAlias = Literal["hour", "day"]

ENTRY_FIELDS = "id", "time", "watcher", "event_type", *ANSWER_FIELDS, "path", "has_media", "taught"
COUNT_FIELDS = "time", "watcher", "event_type", "label", "count"

_PAGE = 1000
_IDS_A_QUARTER = first_at(QUARTER_SECONDS)
_CHOSEN = "series IN (SELECT value FROM json_each(:series))"


class _Named(NamedTuple):
    watcher: str
    event_type: str
    label: str | None
    best: str | None

    @property
    def about(self) -> str | None:
        return class_of(self.event_type, self.label, self.best)


def page(store: Store, selection: Selection, limit: int) -> list[Row]:
    """The newest entries."""
    with connected(store.folder) as db:
        series = _series(db, store, selection)
        rows = db.execute(
            "SELECT id, series, fields, taught FROM ("
            f"  SELECT id FROM entries INDEXED BY entries_by_series WHERE {_CHOSEN}"
            "  AND id >= :first AND id < :end ORDER BY id DESC LIMIT :limit"
            ") JOIN entries USING (id) LEFT JOIN media USING (id) ORDER BY id DESC",
            _parameters(series, selection) | {"limit": limit},
        ).fetchall()
    return [
        dict.fromkeys(ENTRY_FIELDS)
        | {"id": id_text(id), "time": time_of(id), **series[number]._asdict()}
        | msgspec.json.decode(fields)
        | {"has_media": taught is not None}
        | {"taught": example.label if (example := store.example_from(source_of(id))) else None}
        for id, number, fields, taught in rows
    ]


def entries(store: Store, selection: Selection) -> Iterator[Row]:
    """All of them, newest first. Between pages the file is free for its writer."""
    while rows := page(store, selection, _PAGE):
        yield from rows
        selection = replace(selection, end=int(rows[-1]["id"], 16))


def entry(store: Store, id: int) -> Row | None:
    return next(iter(page(store, Selection(first=id, end=min(id + 1, 2**63 - 1)), 1)), None)


def media(store: Store, id: int) -> Media | None:
    with connected(store.folder) as db:
        row = db.execute("SELECT region, sample, frame FROM media WHERE id = ?", [id]).fetchone()
    return Media(*row) if row else None


def counts(store: Store, selection: Selection, period: Period) -> list[Row]:
    """By local hour or day, type of event and class; newest first."""
    # Whole quarters of an hour are counted already, which leaves a part of one at each end.
    low, high = -(-selection.first // _IDS_A_QUARTER), selection.end // _IDS_A_QUARTER
    head = min(low * _IDS_A_QUARTER, selection.end)
    tail = max(high * _IDS_A_QUARTER, head)
    loose = "SELECT quarter, series, count(*) FROM entries WHERE id >= {} AND id < {} GROUP BY 1, 2"
    with connected(store.folder) as db:
        series = _series(db, store, selection)
        rows = db.execute(
            "SELECT quarter, series, entries FROM counts WHERE quarter >= :low AND quarter < :high"
            f" UNION ALL {loose.format(':first', ':head')}"
            f" UNION ALL {loose.format(':tail', ':end')}",
            _parameters(series, selection) | {"low": low, "high": high, "head": head, "tail": tail},
        ).fetchall()

    @cache
    def start(quarter: int) -> int:
        hour = datetime.fromtimestamp(quarter * QUARTER_SECONDS).replace(minute=0)
        return int((hour.replace(hour=0, fold=0) if period == "day" else hour).timestamp())

    totals: Counter[tuple[int, str, str, str | None]] = Counter()
    for quarter, number, count in rows:
        if named := series.get(number):
            totals[start(quarter), named.watcher, named.event_type, named.about] += count
    ordered = sorted(totals.items(), key=lambda item: (-item[0][0], item[0][1:3], -item[1]))
    return [dict(zip(COUNT_FIELDS, (*key, count), strict=True)) for key, count in ordered]


def _series(db: sqlite3.Connection, store: Store, selection: Selection) -> dict[int, _Named]:
    labels = class_labels(store.bindings)
    every = {
        number: _Named(watcher, event_type, labels.get(label), labels.get(best))
        for number, watcher, event_type, label, best in db.execute("SELECT * FROM series")
    }
    return {
        number: named
        for number, named in every.items()
        if selection.watcher in (None, named.watcher)
        and selection.event_type in (None, named.event_type)
        and selection.label in (None, named.about)
    }


def _parameters(series: dict[int, _Named], selection: Selection) -> dict[str, object]:
    numbers = msgspec.json.encode(list(series)).decode()
    return {"series": numbers, "first": selection.first, "end": selection.end}
