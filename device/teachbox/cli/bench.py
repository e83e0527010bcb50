"""teachbox bench"""

import platform
from collections.abc import Sequence
from tempfile import TemporaryDirectory

import click
from msgspec.structs import replace

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.util.parallel import core_count
from teachbox.util.plural import counted

_ITEMS = 16
_LEGEND = """
answer: a 640×480 frame or a short clip to its label     scan: a vector to its label
batch: an answer, on all cores     teach: until on disk and counting     start: to a first answer"""


@click.command("bench")
@click.option(
    "--examples",
    "sizes",
    type=click.IntRange(1, 100_000),
    multiple=True,
    default=(100, 10_000),
    show_default=True,
    help="A store size to measure; may be repeated.",
)
@json_option
@shared_options
def command(options: Options, sizes: Sequence[int], as_json: bool) -> None:
    """Measure this board, on scratch stores."""
    import numpy as np

    from teachbox.benchmark.figures import Figures, measure
    from teachbox.demo.trial import material_for
    from teachbox.pipeline.base import Item

    rng = np.random.default_rng(0)
    # Beside the real stores, since the speed of their disk is part of the figures.
    disk = next(place for place in options.store_folder.absolute().parents if place.exists())
    for size in sizes:
        with TemporaryDirectory(prefix=".teachbox-bench-", dir=disk) as scratch:
            settings = replace(options.watcher, store=scratch, region=None)
            with Options(options.config, settings).open_box(create=True) as box:
                model = box.store.model
                items: Sequence[Item]
                if model.medium == "vector":
                    items = list(rng.random((_ITEMS, model.dimension), np.float32))
                else:
                    material = material_for(sound=model.medium == "sound")
                    items = [material.example(label, rng) for label in material.LABELS * 4]
                if size == sizes[0] and not as_json:
                    cores = counted(core_count(), "core")
                    click.echo(f"{model.name} on {platform.machine()}, {cores}{_LEGEND}\n")
                    click.echo("".join(f"{name.replace('_', ' '):>11}" for name in Figures._fields))
                figures = measure(box, items, size)
        if as_json:
            print_json({"model": model.name, **figures._asdict()})
        else:
            shown = (f"{n:>11,}" if isinstance(n, int) else f"{n:>11.2f}" for n in figures)
            click.echo("".join(shown))
