"""Commands that list and edit what has been taught."""

from datetime import datetime

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.errors import InputError
from teachbox.store import Store
from teachbox.store.database import stored_model
from teachbox.util.plural import counted


@click.command()
@json_option
@click.option("--takes", is_flag=True, help="List each take, with the id that `forget` needs.")
@shared_options
def classes(options: Options, as_json: bool, takes: bool) -> None:
    """List the classes and how many examples each has."""
    if stored_model(options.store_folder) is None:
        if not as_json:
            click.echo(f"Nothing has been taught yet: there is no store at {options.store_folder}.")
        elif not takes:
            print_json({})
        return
    with options.open_store() as store:
        if takes:
            _print_takes(store, as_json)
        else:
            _print_counts(store.classes(), as_json)


def _print_counts(counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        print_json(counts)
    else:
        lines = [f"{count:>7,}  {label}" for label, count in counts.items()]
        click.echo("\n".join(lines) or "Nothing has been taught yet.")


def _print_takes(store: Store, as_json: bool) -> None:
    for label in store.classes():
        for take in store.takes(label):
            if as_json:
                print_json(take._asdict())
            else:
                when = datetime.fromtimestamp(take.taught)
                click.echo(f"{take.id}  {when:%Y-%m-%d %H:%M}  {take.size:>5,}  {label}")


@click.command()
@click.argument("old")
@click.argument("new")
@shared_options
def rename(options: Options, old: str, new: str) -> None:
    """Rename a class, or merge it into another."""
    with options.open_store() as store:
        merging = new != old and new in store.classes()
        moved = counted(store.rename(old, new), "example")
    done = f'Merged "{old}" into' if merging else f'Renamed "{old}" to'
    click.echo(f'{done} "{new}" ({moved}).')


@click.command()
@click.argument("label", required=False)
@click.option("--take", metavar="ID", help="Forget one take; `classes --takes` lists them.")
@click.option(
    "--example", metavar="ID", help="Forget one example; `classify --nearest` names them."
)
@shared_options
def forget(options: Options, label: str | None, take: str | None, example: str | None) -> None:
    """Forget a class, a take or an example."""
    if sum(value is not None for value in (label, take, example)) != 1:
        raise InputError("Name one thing to forget: a class, a --take or an --example.")
    with options.open_store() as store:
        if label is not None:
            forgotten = store.forget("label", label)
        else:
            forgotten = store.forget("take", take) if take else store.forget("id", example or "")
    click.echo(f"Forgot {counted(forgotten, 'example')}; `teachbox undo` takes that back.")


@click.command()
@shared_options
def undo(options: Options) -> None:
    """Take back the last teach, rename or forget."""
    with options.open_store() as store:
        undone = store.undo()
    click.echo(f"Undid {undone.summary} ({counted(undone.examples, 'example')}).")


@click.command()
@shared_options
def purge(options: Options) -> None:
    """Erase all forgotten examples for good."""
    with options.open_store() as store:
        erased = store.purge()
    click.echo(f"Erased {counted(erased, 'forgotten example')}.")


@click.command()
@shared_options
def verify(options: Options) -> None:
    """Check the store, and rebuild what can be rebuilt."""
    with options.open_box() as box:
        for repair in box.verify():
            click.echo(repair)
        examples = counted(sum(box.classes().values()), "example")
    click.echo(f"The store {options.store_folder} is sound, with {examples}.")
