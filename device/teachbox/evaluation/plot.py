"""A report as a picture: the confusion table beside the sweep of segments."""

from pathlib import Path

from teachbox.evaluation.canvas import INK, Canvas
from teachbox.evaluation.report import Report
from teachbox.evaluation.results import ConfusionTable

_MOST_CLASSES = 20
_LONGEST_NAME = 20
_MARGIN, _TOP, _NAMES, _CELL, _BAR = 24, 112, 180, 40, 52
_CHART_HEIGHT = 200
_BLUE, _RED, _PAPER = (31, 95, 170), (200, 60, 40), (244, 246, 248)


def plot(report: Report, path: Path) -> None:
    table = report.table(_MOST_CLASSES)
    chart_left = max(_MARGIN + _NAMES + _CELL * len(table.headings) + 70, 380)
    canvas = Canvas(
        max(chart_left + _BAR * len(report.sweep) + _MARGIN, 8 * len(report.summary)),
        _TOP + max(_CELL * len(table.rows), _CHART_HEIGHT + 44) + _MARGIN,
    )
    canvas.write(report.summary, _MARGIN, 30, "start", 14)
    if table.rows:
        _draw_table(canvas, table)
    if report.sweep:
        canvas.write("Accuracy by number of segments", chart_left, 68, "start")
        _draw_sweep(canvas, report, chart_left)
    canvas.save(path)


def _draw_table(canvas: Canvas, table: ConfusionTable) -> None:
    canvas.write(table.title, _MARGIN, 68, "start")
    left = _MARGIN + _NAMES
    for column, heading in enumerate(table.headings):
        canvas.write(heading, left + (column + 0.5) * _CELL, _TOP - 14, "middle")
    for row, (label, counts) in enumerate(table.rows.items()):
        top = _TOP + row * _CELL
        name = label if len(label) <= _LONGEST_NAME else f"{label[: _LONGEST_NAME - 3]}..."
        canvas.write(str(row + 1), _MARGIN + 14, top + _CELL / 2, "end")
        canvas.write(name, _MARGIN + 24, top + _CELL / 2, "start")
        for column, count in enumerate(counts):
            strength = (count / sum(counts)) ** 0.6
            x, colour = left + column * _CELL, _tint(_BLUE if row == column else _RED, strength)
            canvas.rectangle(x, top, _CELL - 2, _CELL - 2, colour)
            if count:
                ink = "#ffffff" if strength > 0.6 else INK
                canvas.write(str(count), x + _CELL / 2 - 1, top + _CELL / 2 - 1, "middle", 12, ink)


def _draw_sweep(canvas: Canvas, report: Report, left: int) -> None:
    bottom = _TOP + _CHART_HEIGHT
    for place, (segments, accuracy) in enumerate(report.sweep.items()):
        x, height = left + place * _BAR, accuracy * _CHART_HEIGHT
        current = segments == report.segments
        canvas.rectangle(x, bottom - height, _BAR - 8, height, _tint(_BLUE, 1 if current else 0.4))
        middle = x + _BAR / 2 - 4
        canvas.write(f"{accuracy:.1%}", middle, bottom - height - 12, "middle", 12)
        canvas.write(str(segments), middle, bottom + 14, "middle")
        if current:
            canvas.write("in use", middle, bottom + 32, "middle", 11)


def _tint(colour: tuple[int, int, int], strength: float) -> str:
    mixed = (round(p + strength * (c - p)) for c, p in zip(colour, _PAPER, strict=True))
    return f"#{bytes(mixed).hex()}"
