"""Entries and counts as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

# A spreadsheet would run a cell that starts with one of these as a formula.
_FORMULA = tuple("=+-@\t\r")


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    cells = ([_cell(name, row[name]) for name in columns] for row in rows)
    for line in chain([columns], cells):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow(line)
        yield text.getvalue()


def _cell(name: str, value: Any) -> object:
    if name == "time":
        precision = "seconds" if isinstance(value, int) else "milliseconds"
        return datetime.fromtimestamp(value).astimezone().isoformat(" ", precision)
    if isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, str):
        # Where semicolons divide the cells, one can also start in the middle of a label.
        parts = value.split(";")
        return ";".join(
            f"'{each}" if each.lstrip(' "').startswith(_FORMULA) else each for each in parts
        )
    return value
