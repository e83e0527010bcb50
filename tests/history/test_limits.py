import os
import time
from collections import Counter
from datetime import datetime

import numpy as np
import pytest

import teachbox
from teachbox.core.event_ids import first_at, time_of
from teachbox.store.history import reading, writing
from teachbox.store.history.selection import Selection
from teachbox.store.history.settings import HistorySettings
from teachbox.store.history.writing import Media, NewEntry, Series

SERIES = Series("desk", "verdict", "", "")


@pytest.fixture
def store():
    with teachbox.open("store") as box:
        yield box.store


@pytest.fixture
def zone(monkeypatch):
    """Its hours begin at a quarter past those of UTC, and it has summer time."""
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "AAA-5:45BBB,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def add(store, times, picture=b"", **limits):
    media = Media("0,0,1,1", picture, None) if picture else None
    entries = [NewEntry(first_at(each), SERIES, {"confidence": 0.5}, media) for each in times]
    writing.add(store.folder, entries, HistorySettings(**limits))


def size(store):
    return sum(path.stat().st_size for path in store.folder.glob("history*"))


def test_the_oldest_pictures_go_first_and_then_the_oldest_entries(store):
    start = time.time() - 1000
    for second in range(40):
        add(store, [start + second], os.urandom(50_000), megabytes=1)
        assert size(store) <= 1e6
    kept = [entry["has_media"] for entry in reading.entries(store, Selection())]
    assert kept == sorted(kept, reverse=True)
    assert (len(kept), kept[9], kept[-1]) == (40, True, False)
    for second in range(40, 80):
        add(store, start + second + np.arange(500) / 500, megabytes=1)
        assert size(store) <= 1e6
    left = list(reading.entries(store, Selection()))
    assert 2000 < len(left) < 20_000
    assert left[0]["time"] > start + 79
    assert sum(row["count"] for row in reading.counts(store, Selection(), "day")) == len(left)


def test_times_as_people_type_them():
    def ago(text):
        return time.time() - time_of(Selection.parse(None, None, None, text, None).first)

    assert [round(ago(text) / 60) for text in ("90m", "2 Days", "1.5 hours ago")] == [90, 2880, 90]
    assert all(0 <= ago(f"{hour}:00") <= 25 * 3600 for hour in range(24))
    assert ago("2025-03-09T22:00+01:00") == pytest.approx(ago("2025-03-09 21:00Z"), abs=60)
    for text in "2 months", "25:00", "9/3/2025", "":
        with pytest.raises(teachbox.InputError, match="not a time"):
            ago(text)


def test_old_entries_expire_and_the_file_shrinks(store):
    add(store, time.time() - 86_400 * np.arange(0.5, 20), os.urandom(50_000))
    add(store, [], days=3)
    assert len(list(reading.entries(store, Selection()))) == 3
    assert size(store) < 250_000


@pytest.mark.parametrize(
    ("since", "until"),
    [
        (None, None),
        ("2025-10-26", "2025-10-26"),
        ("2025-10-25T22:07", "2025-10-26 09:53:20"),
        ("2025-10-25T22:01", "2025-10-25T22:14"),
    ],
)
def test_counts_are_exact_for_any_span_in_local_time(store, zone, since, until):
    add(store, datetime(2025, 10, 25).timestamp() + np.arange(0, 3 * 86_400, 97), days=36_500)
    selection = Selection.parse(None, None, None, since, until)
    times = [datetime.fromtimestamp(each["time"]) for each in reading.entries(store, selection)]
    hours = Counter(each.replace(minute=0, second=0).timestamp() for each in times)
    days = Counter(datetime(each.year, each.month, each.day).timestamp() for each in times)
    assert hours
    for period, expected in ("hour", hours), ("day", days):
        rows = reading.counts(store, selection, period)
        assert [(row["time"], row["count"]) for row in rows] == list(expected.items())
    if since == "2025-10-26":
        assert len(hours) == 25
