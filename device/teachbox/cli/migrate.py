"""teachbox migrate"""

import shlex
from pathlib import Path

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.terminal.progress import download_bar, progress_bar
from teachbox.errors import InputError
from teachbox.util.plural import counted


@click.command("migrate")
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The new store. Default: beside the old one, named after the model.",
)
@click.option("--rotate", is_flag=True, help="Recognise the pictures at any angle.")
@shared_options
def command(options: Options, to: Path | None, rotate: bool) -> None:
    """Copy a store to another --model."""
    from teachbox.bulk.migrate import migrate

    model, folder = options.watcher.model, options.store_folder.resolve()
    if model is None:
        raise InputError("Name the new model with --model; `teachbox models` lists them.")
    target = to or folder.with_name(f"{folder.name}-{Path(model).stem}")
    with (
        options.open_store() as old,
        download_bar() as on_download,
        progress_bar("Migrating") as on_progress,
    ):
        migration = migrate(
            old,
            model,
            target,
            rotate=rotate or options.watcher.rotate,
            on_download=on_download,
            on_progress=on_progress,
        )
    for label, count in migration.left_behind.items():
        click.echo(f"{label}: left behind {counted(count, 'example')} with no usable crop or clip")
    click.echo(
        f"Carried over {counted(migration.carried.total(), 'example')}, and left the old store "
        f"as it was. Use the new one with --store {shlex.quote(str(target))}"
    )
