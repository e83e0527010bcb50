"""What a command shows while its watchers run."""

import logging
import os
import sys

from teachbox.cli.output import answer_fields, print_json
from teachbox.live.event_log import log_changes
from teachbox.live.events import Event, Fault, Reading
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
        for watcher in loop.watchers:
            if as_json:
                _print_readings(runner, watcher)
            if not keyboard:
                watcher.subscribe(log_changes(watcher))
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


def _print_readings(runner: Runner, watcher: Watcher) -> None:
    def listener(event: Event) -> None:
        if not isinstance(event, Reading):
            return
        fields = answer_fields(event)
        fields |= {"time": round(event.sample.time, 3), "watcher": watcher.name}
        try:
            print_json(fields | ({"path": event.path} if event.path else {}))
        except OSError as error:
            if not isinstance(error, BrokenPipeError):  # as with `| head`, which is no fault
                watcher.report_fault(f"The output can't be written: {error.strerror}.")
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            runner.stop()

    watcher.subscribe(listener)
