"""teachbox health"""

import click

from teachbox.cli.options import Options, shared_options
from teachbox.errors import TeachboxError


@click.command("health")
@shared_options
def command(options: Options) -> None:
    """Exit with 0 if `run` is serving and its loops turn, as a container's health check."""
    import ssl
    from contextlib import closing
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    from teachbox.web.credentials import Credentials
    from teachbox.web.login_link import running_settings
    from teachbox.web.settings import DEFAULT_PORT

    web = running_settings(options.config.web, Credentials(options.config.data_folder))
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(web.host, web.host)
    port = web.port or DEFAULT_PORT
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # no secret is sent
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    connection = (
        HTTPSConnection(host, port, timeout=5, context=unchecked)
        if web.secure
        else HTTPConnection(host, port, timeout=5)
    )
    try:
        with closing(connection):
            connection.request("GET", "/health")
            status = connection.getresponse().status
    except (OSError, HTTPException):
        raise TeachboxError(f"No teachbox answers on {host}, port {port}.") from None
    if status != 200:
        raise TeachboxError(f"teachbox is not healthy (status {status}); see its log.")
    click.echo("teachbox is healthy.")
