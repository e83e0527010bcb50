"""teachbox run"""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import answer_fields, json_option, print_json
from teachbox.cli.terminal.progress import download_bar

if TYPE_CHECKING:
    from teachbox.live.events import Event
    from teachbox.live.runner import Runner
    from teachbox.live.watcher import Watcher

_TICK_SECONDS = 0.1


@click.command("run")
@click.option("--source", metavar="S", help="picamera, a device, a URL, a file or a folder.")
@click.option("--fps", type=click.FloatRange(0.1, 240), help="The most frames a second, when live.")
@click.option("--class", "classes", multiple=True, metavar="LABEL", help="Name key 1, then 2, ...")
@click.option("--background", multiple=True, metavar="LABEL", help="A class that gives no events.")
@click.option("--rotate", is_flag=True, help="Teach pictures to be recognised at any angle.")
@click.option("--no-web", is_flag=True, help="Serve no page.")
@json_option
@shared_options
def command(
    options: Options,
    source: str | None,
    fps: float | None,
    classes: Sequence[str],
    background: Sequence[str],
    rotate: bool,
    no_web: bool,
    as_json: bool,
) -> None:
    """Watch or listen, and teach by key, page or button."""
    from teachbox.service.assembly import assemble

    config, own = options.config, options.watcher
    own = replace(
        own,
        source=source or own.source,
        camera=replace(own.camera, fps=fps or own.camera.fps),
        classes=tuple(classes) or own.classes,
        background=(*own.background, *background),
        rotate=rotate or own.rotate,
    )
    singled_out = source or options.overrides.keys() & {"name", "store"}
    others = () if singled_out else config.watchers[1:]
    web = replace(config.web, enabled=config.web.enabled and not no_web)
    # An appliance waits for its devices, and the page offers a phone. Otherwise nothing would help.
    patient = source is None and (bool(config.watchers) or web.enabled)
    keyboard = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    # Home Assistant would take the watchers that are left out for removed ones.
    mqtt = None if singled_out and len(config.watchers) > 1 else config.mqtt
    config = replace(config, watchers=(own, *others), web=web, mqtt=mqtt)
    with ExitStack() as stack:
        with download_bar() as bar:
            runner = assemble(config, stack, patient=patient, paced=keyboard, on_download=bar)
        run_and_report(runner, keyboard=keyboard, as_json=as_json)


def run_and_report(runner: "Runner", *, keyboard: bool, as_json: bool = False) -> None:
    """Serve, with a dashboard, a log or JSON. A file that could not be read fails the command."""
    from teachbox.live.event_log import log_changes
    from teachbox.live.events import Fault
    from teachbox.service.process import serve

    faults: list[Fault] = []

    def note_fault(event: "Event") -> None:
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
    serve(runner, _interact if keyboard else None)
    if faults:
        raise SystemExit(1)


def _print_readings(runner: "Runner", watcher: "Watcher") -> None:
    from teachbox.live.events import Reading

    def listener(event: "Event") -> None:
        if not isinstance(event, Reading):
            return
        fields = answer_fields(event.label, event.best, event.confidence)
        fields |= {"time": round(event.sample.time, 3), "watcher": watcher.name}
        try:
            print_json(fields | ({"path": event.path} if event.path else {}))
        except OSError as error:
            if not isinstance(error, BrokenPipeError):  # as with `| head`, which is no fault
                watcher.report_fault(f"The output can't be written: {error.strerror}.")
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            runner.stop()

    watcher.subscribe(listener)


def _interact(runner: "Runner") -> None:
    from rich.console import Group
    from rich.live import Live
    from rich.text import Text

    from teachbox.cli.terminal.dashboard import WatcherView
    from teachbox.cli.terminal.key_bindings import Keys
    from teachbox.cli.terminal.keyboard import key_presses

    keys = Keys(list(runner.watchers.values()))
    views = [WatcherView(watcher) for watcher in keys.watchers]
    hint = "1-9 teach   u undo   q quit" + ("   Tab next watcher" if len(views) > 1 else "")
    with key_presses() as read_keys, Live(auto_refresh=False) as screen:
        while not runner.wait(0):
            parts = [view.render(focused=view.watcher is keys.focus) for view in views]
            screen.update(Group(*parts, Text(hint, "dim")), refresh=True)
            for key in read_keys(_TICK_SECONDS):
                if key.lower() == "q":
                    runner.stop()
                keys.press(key)
