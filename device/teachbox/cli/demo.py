"""teachbox demo"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click
from msgspec import structs

from teachbox.cli.options import Options, shared_options
from teachbox.config import Config, WatcherSettings

if TYPE_CHECKING:
    from teachbox.box import Box
    from teachbox.demo.trial import Material


@click.command("demo")
@click.option("--sound", is_flag=True, help="Teach sounds instead of pictures.")
@click.option("--web", is_flag=True, help="Keep running, and serve the page.")
@shared_options
def command(options: Options, sound: bool, web: bool) -> None:
    """Try it with no hardware and no network."""
    from teachbox.demo.trial import material_for

    material = material_for(sound=sound)
    with TemporaryDirectory(prefix="teachbox-demo-") as scratch:
        # Only a store that the command line names is touched, never one from the config.
        settings = structs.replace(WatcherSettings(model=material.MODEL), **options.overrides)
        options = Options(Config(data=scratch), settings)
        open_box = partial(options.open_box, create=True)
        if web:
            _serve(open_box, material, options.config)
        else:
            _measure(open_box, material, "clips" if sound else "views")


def _measure(open_box: Callable[[], "Box"], material: "Material", noun: str) -> None:
    import numpy as np

    from teachbox.demo.trial import TAUGHT, TESTED, examine, teach

    rng = np.random.default_rng(0)
    with open_box() as box:
        click.echo(f"Teaching {box.store.model.name} {TAUGHT} made-up {noun} of each class:")
        box.embed(material.example(material.LABELS[0], np.random.default_rng(1)))  # loads kernels
        for label in material.LABELS:
            seconds = teach(box, material, label, rng)
            click.echo(f"  {label:<10} on disk in {seconds * 1000:.0f} ms")
    click.echo(f"\nReopening the store, and classifying {TESTED} unseen {noun} of each:")
    scores = []
    with open_box() as box:
        for label in material.LABELS:
            scores.append(score := examine(box, material, label, rng))
            wrong = TESTED - score.right - score.unknown
            click.echo(f"  {label:<10} {score.right} right, {wrong} wrong, {score.unknown} unknown")
    accuracy = sum(score.right for score in scores) / (TESTED * len(scores))
    milliseconds = median(score.seconds for score in scores) * 1000
    click.echo(f"\nAccuracy {accuracy:.0%}, at {milliseconds:.1f} ms an answer.")
    click.echo("Next: `teachbox demo --web` shows the page, and `teachbox run` uses your camera.")


def _serve(open_box: Callable[[], "Box"], material: "Material", config: Config) -> None:
    """Half the classes are taught, and half are left to the visitor."""
    import numpy as np

    from teachbox.cli.terminal.reporting import run_and_report
    from teachbox.demo.source import DemoSource
    from teachbox.demo.trial import teach
    from teachbox.live.runner import Runner, SourceLoop
    from teachbox.live.watcher import Watcher
    from teachbox.service.assembly import attach_to_runner

    rng = np.random.default_rng(0)
    with open_box() as box, ExitStack() as stack:
        for label in material.LABELS[: len(material.LABELS) // 2]:
            teach(box, material, label, rng)
        watcher = Watcher("demo", box, classes=material.LABELS)
        runner = Runner([SourceLoop(DemoSource(material.stream(rng)), [watcher])])
        attach_to_runner(runner, config, stack, demo=True)
        run_and_report(
            stack.enter_context(runner), keyboard=sys.stdin.isatty() and sys.stdout.isatty()
        )
