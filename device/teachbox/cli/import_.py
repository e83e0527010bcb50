"""Merge an exported file into a store."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.receiving import receiving_store
from teachbox.errors import InputError
from teachbox.sync.backup import check_bundle, import_checked
from teachbox.util.plural import counted


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--restore", is_flag=True, help="Bring back what was forgotten or renamed since.")
@shared_options
def command(options: Options, file: Path, restore: bool) -> None:
    """Merge an exported file into the store."""
    with _seekable(file) as stream:
        bundle = check_bundle(stream, str(file))
        with receiving_store(options, lambda: bundle.model) as store:
            changed = import_checked(store, bundle, restore=restore)
            verb = "Restored" if restore else "Imported"
            click.echo(f"{verb} {counted(changed, 'new or changed example')}.")


@contextmanager
def _seekable(file: Path) -> Iterator[IO[bytes]]:
    """A pipe is copied first, because nothing is merged until all of it has been checked."""
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if str(file) == "-" else stack.enter_context(file.open("rb"))
            if stream.seekable():
                yield stream
            else:
                copy = stack.enter_context(TemporaryFile())
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield copy
    except OSError as error:
        raise InputError(f"{file} can't be read: {error.strerror}.") from error
