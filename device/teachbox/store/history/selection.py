"""Which entries are wanted, as people and programs say it."""

import re
import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from teachbox.core.event_ids import first_at
from teachbox.core.labels import check_label
from teachbox.errors import InputError

_END = 2**63 - 1
_AGO = re.compile(
    r"([\d.]+) ?(s(?:econds?)?|m(?:in|inutes?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?"
)
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DAYS_AGO = {"today": 0, "yesterday": 1}


@dataclass(frozen=True, slots=True)
class Selection:
    watcher: str | None = None
    label: str | None = None
    event_type: str | None = None
    first: int = 0  # ids, from this one
    end: int = _END  # to just before this one

    @classmethod
    def parse(
        cls,
        watcher: str | None,
        label: str | None,
        event_type: str | None,
        since: str | None,
        until: str | None,
    ) -> Self:
        first = 0 if since is None else _id_at(since, end_of_day=False)
        end = _END if until is None else _id_at(until, end_of_day=True)
        if first > end:
            raise InputError(f"{since} is later than {until}; `since` is the earlier time.")
        return cls(watcher, None if label is None else check_label(label), event_type, first, end)


def parse_id(text: str) -> int:
    if not re.fullmatch(r"[0-7][0-9a-fA-F]{15}", text):
        raise InputError(f"An entry's id is 16 hex digits, as history lists it, not {text!r}.")
    return int(text, 16)


def _id_at(text: str, *, end_of_day: bool) -> int:
    try:
        return min(max(first_at(_unix_time(text.strip(), end_of_day)), 0), _END)
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r} is not a time; give one like 8h, 7d, 22:00, today, 2025-03-09, "
            "2025-03-09T22:00 or Unix seconds."
        ) from None


def _unix_time(text: str, end_of_day: bool) -> float:
    """Local time, unless the text has an offset."""
    if ago := _AGO.fullmatch(text.lower()):
        return time.time() - float(ago[1]) * _UNITS[ago[2][0]]
    if clock := re.fullmatch(r"(\d\d?):(\d\d)", text):  # the last time that the clock showed it
        now = datetime.now()
        today = now.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
        return (today - timedelta(days=today > now)).timestamp()
    if re.fullmatch(r"0|\d{9,10}(\.\d+)?", text):
        return float(text)
    if text.lower() in _DAYS_AGO:
        text = str(date.today() - timedelta(_DAYS_AGO[text.lower()]))
    whole_day = end_of_day and len(text) <= len("2025-03-09")
    return (datetime.fromisoformat(text) + timedelta(days=whole_day)).timestamp()
