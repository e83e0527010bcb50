"""Live bars in the terminal."""

import math
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from teachbox.cli.output import answer_words
from teachbox.cli.terminal.key_bindings import Keys
from teachbox.cli.terminal.keyboard import key_presses
from teachbox.live import events
from teachbox.live.event_log import in_words
from teachbox.live.runner import Runner
from teachbox.live.watcher import Watcher

_TICK_SECONDS = 0.1
_MAX_BARS = 12
_BAR_WIDTH = 30
_METER_FLOOR = -70.0  # dB
_CLIPPING = 0.99
_MUTED = 1e-5
_EDITS = events.TakeEnded, events.Undid, events.Redid


def interact(runner: Runner) -> None:
    """Draw the watchers and take keys, until the runner ends."""
    keys = Keys(list(runner.watchers.values()))
    views = [WatcherView(watcher) for watcher in keys.watchers]
    with key_presses() as read_keys, Live(auto_refresh=False) as screen:
        while not runner.wait(0):
            parts = [view.render(focused=view.watcher is keys.focus) for view in views]
            screen.update(Group(*parts, _hint(keys)), refresh=True)
            for key in read_keys(_TICK_SECONDS):
                if key.lower() == "q":
                    runner.stop()
                keys.press(key)


def _hint(keys: Keys) -> Text:
    watcher, parts = keys.focus, ["1-9 teach", "q quit"]
    if len(keys.watchers) > 1:
        parts.append("Tab next watcher")
    for key, summary in ("u undo", watcher.to_undo), ("r redo", watcher.to_redo):
        if summary:
            parts.append(f"{key} {summary}")
    return Text("   ".join(parts), "dim")


class WatcherView:
    """Labels go into `Text`, so that they are never read as markup."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self._news = Text()
        watcher.subscribe(self._on_event)

    def _on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Fault):
            self._news = Text(event.message, "red")
        elif isinstance(event, events.Purged):
            self._news = Text()
        elif isinstance(event, _EDITS) and (words := in_words(event)):
            self._news = Text(words, "green")

    def render(self, *, focused: bool) -> RenderableType:
        return Group(*self._parts(focused))

    def _parts(self, focused: bool) -> Iterator[RenderableType]:
        watcher, reading = self.watcher, self.watcher.reading
        rate = f"{watcher.frame_rate:.1f} fps" if watcher.medium == "picture" else ""
        name = Text(f" {watcher.name} ", "reverse" if focused else "dim")
        yield Text("  ").join([name, self._headline(), Text(rate, "dim")])
        yield self._bars(reading)
        if reading and reading.sample.level is not None:
            yield _meter(reading.sample.level)
        if watcher.sync_state and watcher.sync_state.status != "off":
            yield Text(f"sync: {watcher.sync_state}", "dim")
        yield self._news

    def _headline(self) -> Text:
        watcher = self.watcher
        if label := watcher.teaching:
            return Text(f"teaching {label}", "bold yellow")
        if watcher.lost:
            return Text(watcher.lost, "red")
        if not any(watcher.classes.values()):
            return Text("Nothing taught yet: press 1 to teach the first class.")
        if watcher.faulty:
            return Text(f"faulty {watcher.faulty}", "bold red")
        if (
            watcher.reading
            and (prediction := watcher.reading.prediction)
            and prediction.parts_needed
        ):
            return Text(answer_words(prediction), "yellow")
        return Text(watcher.label, "bold green") if watcher.label else Text("unknown", "dim")

    def _bars(self, reading: events.Reading | None) -> Table:
        watcher, classes = self.watcher, self.watcher.classes
        scores = reading.prediction.scores if reading and reading.prediction else {}
        keys = {label: str(key) for label, key in watcher.class_list.own_keys.items()}
        keyed = sorted((label for label in classes if label in keys), key=keys.__getitem__)
        others = sorted(classes.keys() - keys.keys(), key=lambda label: -scores.get(label, 0.0))
        table = Table.grid(padding=(0, 2))
        for label in (keyed + others)[:_MAX_BARS]:
            score = scores.get(label, 0.0)
            colour = "green" if label == watcher.label else "grey50"
            table.add_row(
                Text(f" {keys.get(label, ' ')}", "cyan"),
                Text(label, no_wrap=True, overflow="ellipsis"),
                ProgressBar(1, score, _BAR_WIDTH, complete_style=colour, finished_style=colour),
                f"{score:4.0%}",
                Text(f"{classes[label]:,}", "dim", justify="right"),
            )
        return table


def _meter(level: float) -> Table:
    decibels = 20 * math.log10(max(level, _MUTED))
    warning = "clipping" if level >= _CLIPPING else "muted" if level <= _MUTED else ""
    table = Table.grid(padding=(0, 2))
    bar = ProgressBar(-_METER_FLOOR, max(decibels - _METER_FLOOR, 0), _BAR_WIDTH)
    table.add_row(" level", bar, f"{decibels:4.0f} dB", Text(warning, "bold red"))
    return table
