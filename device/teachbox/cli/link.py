"""teachbox link"""

import click

from teachbox.cli.options import Options, shared_options


@click.command("link")
@click.option("--token", "wanted", flag_value="token", help="Print only the token, for scripts.")
@click.option("--watch", "wanted", flag_value="watch", help="Print a token that can only watch.")
@click.option("--sync", "wanted", flag_value="sync", help="Print a link for pairing a device.")
@click.option("--unpair", "wanted", flag_value="unpair", help="End every link that --sync gave.")
@shared_options
def command(options: Options, wanted: str | None) -> None:
    """Print the page's link and QR code. Whoever has them can watch and teach."""
    from teachbox.web.addresses import public_address
    from teachbox.web.credentials import Credentials
    from teachbox.web.login_link import Site, invitation, pairing_link, running_settings

    credentials = Credentials(options.config.data_folder)
    if wanted == "token":
        click.echo(credentials.token())
    elif wanted == "watch":
        click.echo(credentials.make_watch_token())
    elif wanted == "unpair":
        credentials.unpair()
        click.echo("No device can call this one now.")
    else:
        settings = running_settings(options.config.web, credentials)
        if wanted == "sync":
            click.echo(pairing_link(settings, credentials, options.watcher.name))
        else:
            site = Site(public_address(settings), credentials.token())
            click.echo(invitation(site.link, settings))
