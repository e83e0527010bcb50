"""teachbox teach"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from teachbox.cli.datasets import labelled_files
from teachbox.cli.options import Options, shared_options
from teachbox.cli.terminal.progress import download_bar, progress_bar
from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import InputError
from teachbox.store.database import stored_model
from teachbox.util.plural import counted

if TYPE_CHECKING:
    from teachbox.box import Box
    from teachbox.media.archives import File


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
@click.option("--background/--no-background", default=None, help="The class gives no events.")
@click.option("--inspect/--no-inspect", default=None, help="Parts unlike these are faulty.")
@shared_options
def command(
    options: Options,
    label: str | None,
    paths: Sequence[Path],
    folders: Path | None,
    rotate: bool,
    background: bool | None,
    inspect: bool | None,
) -> None:
    """Teach a class from files, folders or zips."""
    from teachbox.media.datasets import Files

    kind = _kind(background, inspect)
    if kind and label is not None and not (paths or folders):
        with options.open_box() as box:
            box.set_kind(label, kind)
            _print_kinds(box, [label])
        return
    if folders and label is None:
        folders.stat()
    elif label is not None and paths and not folders:
        if Path(label).suffix and os.path.isfile(label):  # noqa: PTH113 (pathlib's can raise)
            raise InputError(f"{label} is a file; give the class's label first, then its files.")
        check_label(label)
    else:
        raise InputError(
            "Give a label and its files, or --folders with a folder or zip that holds the classes."
        )

    model = _model_to_teach(options, inspecting=kind == "inspected")
    with Files(model.medium) as finder:
        if folders:
            files = labelled_files(finder, folders, "teach")
        else:
            files = {str(label): [file for path in paths for file in finder.of_one_class(path)]}
        if not any(files.values()):
            raise InputError(
                f"No {model.medium} files were found there, and this store's model, "
                f"{model.name}, takes nothing else."
            )
        if not folders and not any(map(os.path.lexists, paths)):
            paths[0].stat()
        with options.open_box(create=True) as box:
            _teach(box, files, kind, rotate=rotate or options.watcher.rotate)


def _model_to_teach(options: Options, *, inspecting: bool) -> ModelIdentity:
    """Found without starting a store, so that a command which is refused leaves none behind."""
    from teachbox import extractors
    from teachbox.box import DEFAULT_MODEL
    from teachbox.pipeline.inspection.inspector import require_support

    stored, chosen = stored_model(options.store_folder), options.watcher.model
    if stored and not chosen:
        return stored
    with download_bar() as on_download:
        extractor = extractors.load(chosen or DEFAULT_MODEL, on_download, stored=stored)
    if inspecting:
        require_support(extractor)
    return extractor.identity


def _teach(box: "Box", files: "dict[str, list[File]]", kind: Kind | None, *, rotate: bool) -> None:
    from teachbox.bulk.import_files import import_files

    done, total = 0, sum(map(len, files.values()))
    with progress_bar("Teaching") as report:

        def on_file(_: object, error: InputError | None) -> None:
            nonlocal done
            if error:
                print(error, file=sys.stderr)  # the bar makes room for this, but not for click
            report(done := done + 1, total)

        earlier_region = box.store.region() if box.classes() else box.region
        outcomes = import_files(box, files, rotate=rotate, kind=kind, on_file=on_file)
        if box.store.region() != earlier_region:
            click.echo(
                f"The store's region is now {box.region}; earlier takes saw {earlier_region}.",
                err=True,
            )
        for name, counts in outcomes.items():
            notes = {"already known": counts.known, "unreadable": counts.unreadable}
            rest = "".join(f", {count:,} {note}" for note, count in notes.items() if count)
            click.echo(f"{check_label(name)}: taught {counted(counts.taught, 'file')}{rest}")
        _print_kinds(box, list(outcomes), all_of_them=kind is not None)
    if any(counts.unreadable for counts in outcomes.values()):
        raise SystemExit(1)


def _kind(background: bool | None, inspect: bool | None) -> Kind | None:
    if background and inspect:
        raise InputError("A class is --background or --inspect, not both.")
    if background or inspect:
        return "background" if background else "inspected"
    return None if background is None and inspect is None else "ordinary"


def _print_kinds(box: "Box", names: Sequence[str], *, all_of_them: bool = True) -> None:
    labels = list(map(check_label, names))
    parts_needed = box.inspector.inspected(labels)
    for label, kind in box.store.kinds(labels).items():
        if needed := parts_needed.get(label):
            more = counted(needed, "more good part")
            click.echo(f"{label}: too few to judge any part yet; teach {more}")
        elif all_of_them:
            click.echo(f"{label}: {kind}")
