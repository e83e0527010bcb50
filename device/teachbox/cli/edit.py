"""Commands that list and edit what has been taught."""

import sys
from collections.abc import Collection
from datetime import datetime
from functools import partial

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.config import WatcherSettings
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.errors import InputError
from teachbox.store import Edit, Store
from teachbox.store.database import stored_model
from teachbox.util.plural import counted

_dry_run_option = click.option("-n", "--dry-run", is_flag=True, help="Only say what it would do.")


@click.command()
@json_option
@click.option("--takes", is_flag=True, help="List each take, with the id that `forget` needs.")
@shared_options
def classes(options: Options, as_json: bool, takes: bool) -> None:
    """List the classes, with their kinds and how many examples each has."""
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
            _print_counts(store, options.watcher, as_json)


def _print_counts(store: Store, watcher: WatcherSettings, as_json: bool) -> None:
    counts = store.classes()
    if as_json:
        print_json(counts)
    else:
        lines = [
            f"{counts[label]:>7,}  {label}" + ("" if kind == "ordinary" else f"  ({kind})")
            for label, kind in _kinds(store, watcher, counts).items()
        ]
        click.echo("\n".join(lines) or "Nothing has been taught yet.")


def _kinds(store: Store, watcher: WatcherSettings, labels: Collection[str]) -> dict[str, Kind]:
    """As that watcher treats them: its config comes before the store."""
    follow = partial(store.bindings.follow, merges=False)
    named: dict[str, Kind] = {follow(name): "background" for name in watcher.background}
    named |= {follow(name): "inspected" for name in watcher.inspect}
    return {label: named.get(label, kind) for label, kind in store.kinds(labels).items()}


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
    old, new = check_label(old), check_label(new)
    with options.open_store() as store:
        merging = new != old and new in store.classes()
        was_inspected = _kinds(store, options.watcher, [old])[old] == "inspected"
        moved = counted(store.rename(old, new), "example")
        is_inspected = _kinds(store, options.watcher, [new])[new] == "inspected"
    done = f'Merged "{old}" into' if merging else f'Renamed "{old}" to'
    click.echo(f'{done} "{new}" ({moved}).')
    if merging and was_inspected and not is_inspected:
        click.echo("Its parts are no longer inspected, so faulty ones pass; see `teach --inspect`.")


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
@_dry_run_option
@shared_options
def undo(options: Options, dry_run: bool) -> None:
    """Take back the last edit."""
    with options.open_store() as store:
        _print_edit("Would undo" if dry_run else "Undid", store.undo(dry_run=dry_run))


@click.command()
@_dry_run_option
@shared_options
def redo(options: Options, dry_run: bool) -> None:
    """Make the edit that was last undone again."""
    with options.open_store() as store:
        _print_edit("Would redo" if dry_run else "Redid", store.redo(dry_run=dry_run))


def _print_edit(verb: str, edit: Edit) -> None:
    examples = f" ({counted(edit.examples, 'example')})" if edit.examples else ""
    click.echo(f"{verb} {edit.summary}{examples}.")


@click.command()
@_dry_run_option
@click.option("-y", "--yes", is_flag=True, help="Don't ask first, even in a terminal.")
@shared_options
def purge(options: Options, dry_run: bool, yes: bool) -> None:
    """Erase all forgotten examples for good."""
    with options.open_store() as store:
        forgotten = store.forgotten()
        for label, count in forgotten.items():
            click.echo(f'To erase: {counted(count, "example")} of "{label}"', err=not dry_run)
        if dry_run:
            click.echo(f"Would erase {counted(sum(forgotten.values()), 'forgotten example')}.")
            return
        if forgotten and not yes and sys.stdin.isatty() and sys.stdout.isatty():
            click.confirm(
                "Neither undo nor a backup brings them back. Erase?", abort=True, err=True
            )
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
