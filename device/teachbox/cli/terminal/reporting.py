"""What a command shows while its watchers run."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from teachbox.cli.output import answer_words, print_json
from teachbox.core.prediction import answer_fields
from teachbox.live.event_log import log_changes
from teachbox.live.events import Changed, Event, Fault, Reading, Sighting
from teachbox.live.runner import Runner
from teachbox.live.watcher import Watcher
from teachbox.service.process import serve


def run_and_report(runner: Runner, *, keyboard: bool, as_json: bool = False) -> None:
    """Serve, with a dashboard, a log or JSON. A file that could not be read fails the command."""
    faults: list[Fault] = []

    def note_fault(event: Event) -> None:
        if isinstance(event, Fault):
            faults.append(event)

    for loop in runner.loops:
        by_file = not (keyboard or loop.source.live)
        for watcher in loop.watchers:
            if as_json:
                _print_answers(runner, watcher)
            elif by_file:
                _print_files(runner, watcher)
            if not keyboard:
                watcher.subscribe(log_changes(watcher, labels=not by_file))
            if not loop.source.live:
                watcher.subscribe(note_fault)
    logging.getLogger("teachbox").setLevel(logging.WARNING if as_json or keyboard else logging.INFO)
    if keyboard:
        from teachbox.cli.terminal.dashboard import interact  # loads rich

        serve(runner, foreground=interact)
    else:
        serve(runner)
    if faults:
        raise SystemExit(1)


def _print_answers(runner: Runner, watcher: Watcher) -> None:
    """A line a frame, which names any event that the frame causes, and a line a verdict."""
    caused: dict[str, object] = {}

    def listener(event: Event) -> None:
        match event:
            case Sighting("verdict", answer, reading):
                when = reading.sample.time if reading else time.monotonic()
                write({**answer, **_naming(event)}, when)
            case Sighting(event_type) if event_type != "unsure":
                caused.update(_naming(event))
            case Reading(path=path) if not watcher.pushed:
                where = {"path": path} if path else {}
                write(answer_fields(event) | where | caused, event.sample.time)
                caused.clear()

    def write(fields: dict[str, object], when: float) -> None:
        with _stopping_if_unwritable(runner, watcher):
            print_json(fields | {"time": round(when, 3), "watcher": watcher.name})

    watcher.subscribe(listener)


def _print_files(runner: Runner, watcher: Watcher) -> None:
    """A line a file, and one more for each change within a video or clip."""
    prefix = f"{watcher.name}: " if len(runner.watchers) > 1 else ""
    path: str | None = None
    changed = False

    def listener(event: Event) -> None:
        nonlocal path, changed
        changed = changed or isinstance(event, Changed)
        if isinstance(event, Reading) and (changed or event.path != path):
            when = f" at {event.sample.time:.1f} s" if event.path == path else ""
            path, changed = event.path, False
            name = click.format_filename(path or watcher.name)
            with _stopping_if_unwritable(runner, watcher):
                click.echo(f"{prefix}{name}{when}: {answer_words(event)}")

    watcher.subscribe(listener)


@contextmanager
def _stopping_if_unwritable(runner: Runner, watcher: Watcher) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # as with `| head`, which is no fault
            watcher.report_fault(f"The output can't be written: {error.strerror}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        runner.stop()


def _naming(event: Sighting) -> dict[str, object]:
    return {"event_type": event.event_type, "id": event.id, "unix_time": event.unix_time}
