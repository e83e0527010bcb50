"""Write a store out, as a backup or as class folders."""

import sys
from pathlib import Path

import click

from teachbox.bulk.export_folders import export_folders
from teachbox.cli.options import Options, shared_options
from teachbox.errors import InputError
from teachbox.store import Store
from teachbox.store.database import CATALOGUE
from teachbox.store.drafts import draft_of
from teachbox.sync.backup import export_chunks
from teachbox.util.atomic_write import whole_file
from teachbox.util.plural import counted


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--folders", is_flag=True, help="FILE is a new folder, to get one for each class.")
@click.option("--media/--no-media", default=True, help="Include crops and clips (the default).")
@shared_options
def command(options: Options, file: Path, folders: bool, media: bool) -> None:
    """Write all that is taught to one file, for backup or exchange."""
    if folders and not media:
        raise InputError("Class folders hold only crops and clips, so leave out --no-media.")
    with options.open_store() as store:
        total = sum(store.classes().values())
        try:
            if folders:
                written = export_folders(store, file)
            elif str(file) == "-":
                sys.stdout.buffer.writelines(export_chunks(store, media=media))
                return
            else:
                _write(store, file, media)
                written = total
        except OSError as error:
            raise InputError(f"{file} can't be written: {error.strerror}.") from error
    if total and not written:
        raise InputError("This store has no crops or clips, so there is nothing to put in folders.")
    rest = f"; {total - written:,} more have no crop or clip here" if written < total else ""
    click.echo(f"Exported {counted(written, 'example')} to {file}{rest}.")


def _write(store: Store, file: Path, media: bool) -> None:
    file = file.resolve()
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a plain file; name one, or use --folders or - for a pipe.")
    if file.name.startswith(CATALOGUE):
        raise InputError(f"{file} would replace a store's catalogue; choose another name.")
    with draft_of(file, store.folder) as draft, whole_file(file, draft) as output:
        output.writelines(export_chunks(store, media=media))
