"""teachbox history"""

import heapq
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import answer_words, json_option, print_json
from teachbox.config import WatcherSettings
from teachbox.core.sightings import SIGHTING_TYPES
from teachbox.errors import InputError
from teachbox.store import Store
from teachbox.store.database import stored_model
from teachbox.store.history import erasing, reading
from teachbox.store.history.reading import Period, Row
from teachbox.store.history.selection import Selection, parse_id
from teachbox.store.history.table import csv_lines

_SHOWN = 50


@click.command("history")
@click.argument("entry", metavar="[ID]", required=False)
@click.option("--class", "label", metavar="LABEL", help="Only this class.")
@click.option("--event", type=click.Choice(SIGHTING_TYPES), help="Only this type of event.")
@click.option("--since", metavar="TIME", help="8h, 7d, today, 2025-03-09, 2025-03-09T22:00, ...")
@click.option("--until", metavar="TIME", help="A day counts whole.")
@click.option("--count", type=click.Choice(["hour", "day"]), help="Count each class by this.")
@click.option(
    "--limit", type=click.IntRange(1, sys.maxsize), metavar="N", help="The newest N lines."
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--teach", metavar="LABEL", help="Teach the entry ID as this class, or correct it.")
@click.option("--save", type=Path, metavar="FILE", help="Save the entry ID's picture or clip.")
@click.option("--clear", is_flag=True, help="Erase the entry ID, or else the whole history.")
@click.option("-y", "--yes", is_flag=True, help="Don't ask before clearing, even in a terminal.")
@shared_options
def command(
    options: Options,
    entry: str | None,
    label: str | None,
    event: str | None,
    since: str | None,
    until: str | None,
    count: Period | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
    teach: str | None,
    save: Path | None,
    clear: bool,
    yes: bool,
) -> None:
    """List or count what has happened, newest first, or teach from it."""
    narrowed = any(each is not None for each in (label, event, since, until, count, limit))
    if as_json and as_csv:
        raise InputError("Choose one of --json and --csv.")
    if entry is None and (teach is not None or save):
        raise InputError("Name the entry by its id, as in `teachbox history ID --teach LABEL`.")
    if narrowed and (entry is not None or clear):
        raise InputError("An id or --clear goes with no filter but --watcher.")
    selection = Selection.parse(options.overrides.get("name"), label, event, since, until)
    with ExitStack() as stack:
        stores = {
            each: stack.enter_context(Store(folder)) for folder, each in _stores(options).items()
        }
        rows: Iterable[Row]
        if entry is not None:
            rows = _act(options, stores, parse_id(entry), teach, save, clear)
        elif clear:
            _clear(list(stores.values()), yes)
            return
        else:
            rows = _gather(stores.values(), selection, count)
        if as_json:
            for row in islice(rows, limit):
                print_json(row)
        elif as_csv:
            columns = reading.COUNT_FIELDS if count else reading.ENTRY_FIELDS
            sys.stdout.writelines(csv_lines(columns, islice(rows, limit)))
        elif (
            not _print_lines(iter(rows), limit or (None if count else _SHOWN), count) and not entry
        ):
            off = "History is off; a line `[history]` in the config turns it on."
            click.echo("There are no such entries." if options.config.history else off, err=True)


def _stores(options: Options) -> dict[Path, WatcherSettings]:
    """Each store once, with its first watcher."""
    if "store" in options.overrides:
        return {options.store_folder: options.watcher}
    others = () if "name" in options.overrides else options.config.watchers[1:]
    watchers = reversed((options.watcher, *others))
    places = {options.config.store_of(each).resolve(): each for each in watchers}
    return {folder: each for folder, each in places.items() if stored_model(folder)}


def _gather(stores: Iterable[Store], selection: Selection, count: Period | None) -> Iterator[Row]:
    lists = [
        reading.counts(store, selection, count) if count else reading.entries(store, selection)
        for store in stores
    ]
    return iter(heapq.merge(*lists, key=lambda row: -row["time"]))


def _act(
    options: Options,
    stores: dict[WatcherSettings, Store],
    id: int,
    label: str | None,
    file: Path | None,
    clear: bool,
) -> list[Row]:
    """Returns the entry as it is afterwards."""
    watcher = next((each for each, store in stores.items() if reading.entry(store, id)), None)
    if watcher is None:
        raise InputError("There is no such entry; it may have expired.")
    store = stores[watcher]
    if file:
        if (media := reading.media(store, id)) is None:
            raise InputError("No picture or clip of that entry is kept.")
        file.write_bytes(media.frame or media.sample)
    if label is not None:
        from teachbox.bulk.teach_entry import teach_entry

        with replace(options, watcher=watcher).open_box() as box:
            teach_entry(box, id, label, rotate=watcher.rotate)
    if clear:
        erasing.erase(store.folder, id)
        click.echo("Erased the entry.", err=True)
    return [row] if (row := reading.entry(store, id)) else []


def _clear(stores: Sequence[Store], yes: bool) -> None:
    if not yes and sys.stdin.isatty() and sys.stdout.isatty():
        click.confirm("Undo does not bring the history back. Erase it?", abort=True, err=True)
    for store in stores:
        erasing.clear(store.folder)
        click.echo(f"Erased the history of {store.folder}.")


def _print_lines(rows: Iterator[Row], limit: int | None, count: Period | None) -> bool:
    """Returns whether there were any."""
    clock = {"day": "", "hour": " %H:%M", None: " %H:%M:%S"}[count]
    shown = list(islice(rows, limit))
    width = max((len(row["watcher"]) for row in shown), default=0)
    for row in shown:
        when = datetime.fromtimestamp(row["time"]).strftime(f"%Y-%m-%d{clock}")
        head = f"{when}  {row['watcher']:<{width}}  {row['event_type']:<10}"
        if count:
            click.echo(f"{head}  {row['count']:>7,}  {row['label'] or 'unknown'}")
        else:
            taught = f', taught as "{row["taught"]}"' if row["taught"] else ""
            words = answer_words(SimpleNamespace(**row))
            click.echo(f"{row['id']}  {head}  {words}{taught}")
    if next(rows, None):
        click.echo("There are more; see --limit, --since and --csv.", err=True)
    return bool(shown)
