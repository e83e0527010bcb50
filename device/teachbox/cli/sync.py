"""Exchange examples with remotes, once."""

from contextlib import closing

import click
from msgspec.structs import replace

from teachbox.cli.options import Options, shared_options
from teachbox.cli.receiving import receiving_store
from teachbox.errors import InputError, TeachboxError
from teachbox.store.database import stored_model
from teachbox.sync.background import sync_once
from teachbox.sync.opening import is_link, is_missing_folder, known_remotes, open_remote
from teachbox.sync.peer import pairing
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from teachbox.util.plural import counted


@click.command()
@click.argument("remote", required=False)
@click.option("--pull-only/--two-way", default=None, help="Whether only to receive.")
@click.option("--media/--no-media", default=None, help="Whether to send crops and clips too.")
@click.option("--endpoint", metavar="URL", help="An S3 server other than Amazon's.")
@click.option("--unpair", is_flag=True, help="Forget the pairing links that this store was given.")
@shared_options
def command(options: Options, remote: str | None, unpair: bool, **choices: object) -> None:
    """Sync with a folder, s3://bucket/prefix, or another device's pairing link.

    Without REMOTE, sync with the config's remotes and all paired devices.
    """
    if unpair:
        if remote is not None:
            raise InputError("--unpair forgets every paired device, so name no remote.")
        with options.open_store() as store:
            click.echo(f"Forgot {counted(pairing.unpair(store), 'paired device')}.")
        return
    chosen = {key: value for key, value in choices.items() if value is not None}
    settings = replace(options.watcher.sync, **chosen)
    failed = False
    remotes = _known_remotes(options, settings) if remote is None else [(remote, settings)]
    for spec, its_settings in remotes:
        try:
            problems = _sync(options, spec, its_settings, remember=remote is not None)
        except TeachboxError as error:
            problems = [str(error)]
        for problem in problems:
            click.echo(problem, err=True)
            failed = True
    raise SystemExit(int(failed))


def _known_remotes(options: Options, settings: SyncSettings) -> list[tuple[str, SyncSettings]]:
    remotes = {(spec, settings) for spec in settings.remotes}
    if stored_model(options.store_folder):
        with options.open_store() as store:
            remotes = known_remotes(store, settings)
    if not remotes:
        raise InputError("Name a remote: a folder, s3://bucket/prefix or a pairing link.")
    return sorted(remotes, key=lambda remote: remote[0])


def _sync(options: Options, spec: str, settings: SyncSettings, remember: bool) -> list[str]:
    counts, is_new = SyncCounts(), is_missing_folder(spec)
    with (
        closing(open_remote(spec, settings)) as remote,
        receiving_store(options, remote.model) as store,
    ):
        sync_once(store, remote, counts)
        click.echo(
            f"Synced with {remote.name}: received {counted(counts.received, 'example')}, "
            f"sent {counts.sent:,}."
        )
        if is_new:
            doubt = f"The folder {remote.name} was not there. If it should be, check its name."
            click.echo(doubt, err=True)
        if remember and is_link(spec):
            pairing.pair(store, pairing.PairingLink.parse(spec), pull_only=settings.pull_only)
            click.echo("Paired: `teachbox run` keeps the two in step from now on.")
    return counts.problems
