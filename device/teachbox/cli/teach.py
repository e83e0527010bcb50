"""teachbox teach"""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from teachbox.cli.datasets import labelled_files
from teachbox.cli.options import Options, shared_options
from teachbox.cli.terminal.progress import progress_bar
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.errors import InputError
from teachbox.util.plural import counted


@click.command("teach")
@click.argument("label", required=False)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--folders",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Teach all the classes in a folder, a zip or a Teachable Machine project.",
)
@click.option("--rotate", is_flag=True, help="Recognise the pictures at any angle.")
@click.option("--background", "kind", flag_value="background", help="The class gives no events.")
@click.option("--no-background", "kind", flag_value="ordinary", help="It gives events again.")
@click.option(
    "--inspect", "kind", flag_value="inspected", help="These are good parts; find others."
)
@click.option("--no-inspect", "kind", flag_value="ordinary", help="Only recognise them again.")
@shared_options
def command(
    options: Options,
    label: str | None,
    paths: Sequence[Path],
    folders: Path | None,
    rotate: bool,
    kind: Kind | None,
) -> None:
    """Teach a class from files, folders or zips."""
    from teachbox.bulk.import_files import import_files
    from teachbox.media.datasets import Files

    if folders and label is None:
        folders.stat()  # before a mistyped name has started a store
    elif label is not None and paths and not folders:
        check_label(label)
    else:
        raise InputError(
            "Give a label and its files, or --folders with a folder or zip that holds the classes."
        )

    with (
        options.open_box(create=True) as box,
        Files(medium := box.store.model.medium) as finder,
        progress_bar("Teaching") as report,
    ):
        if folders:
            files = labelled_files(finder, folders, "teach")
        else:
            files = {str(label): [file for path in paths for file in finder.of_one_class(path)]}
        done, total = 0, sum(map(len, files.values()))
        if not total:
            raise InputError(
                f"No {medium} files were found there, and this store's model, "
                f"{box.store.model.name}, takes nothing else."
            )

        def on_file(_: object, error: InputError | None) -> None:
            nonlocal done
            if error:
                print(error, file=sys.stderr)  # the bar makes room for this, but not for click
            report(done := done + 1, total)

        earlier_region = box.store.region() if box.classes() else box.region
        outcomes = import_files(
            box, files, rotate=rotate or options.watcher.rotate, kind=kind, on_file=on_file
        )
        parts_needed = box.inspector.inspected(list(map(check_label, outcomes)))
        if box.store.region() != earlier_region:
            click.echo(
                f"The store's region is now {box.region}; earlier takes saw {earlier_region}.",
                err=True,
            )

    for name, counts in outcomes.items():
        notes = {"already known": counts.known, "unreadable": counts.unreadable}
        rest = "".join(f", {count:,} {note}" for note, count in notes.items() if count)
        click.echo(f"{check_label(name)}: taught {counted(counts.taught, 'file')}{rest}")
        if needed := parts_needed.get(check_label(name)):
            click.echo(
                f"  Too few to judge any part yet: teach {counted(needed, 'more good part')}."
            )
    if any(counts.unreadable for counts in outcomes.values()):
        raise SystemExit(1)
