"""teachbox run"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack

import click
from msgspec.structs import replace

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option
from teachbox.cli.terminal.progress import download_bar


@click.command("run")
@click.option("--source", metavar="S", help="A camera, URL, file or folder; push; mqtt:TOPIC.")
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
    from teachbox.cli.terminal.reporting import run_and_report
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
    bridged = not (singled_out and len(config.watchers) > 1)
    config = replace(config, watchers=(own, *others), web=web)
    with ExitStack() as stack:
        with download_bar() as bar:
            runner = assemble(
                config, stack, patient=patient, paced=keyboard, bridged=bridged, on_download=bar
            )
        run_and_report(runner, keyboard=keyboard, as_json=as_json)
