"""The link that lets someone in, and the note by which other commands find a running server."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import msgspec
import segno

from teachbox.errors import ConfigError
from teachbox.web.addresses import page_address
from teachbox.web.credentials import Credentials
from teachbox.web.settings import WebSettings

_NOTE = "running.json"


@dataclass(frozen=True)
class Site:
    address: str  # fit for logs
    token: str = field(repr=False)

    @property
    def link(self) -> str:
        return f"{self.address}?token={self.token}"


def running_settings(configured: WebSettings, credentials: Credentials) -> WebSettings:
    """Those of the server that is running, or else the config's."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((credentials.folder / _NOTE).read_bytes(), type=WebSettings)
    if not configured.enabled:
        raise ConfigError("The page is turned off by `enabled = false` under [web] in the config.")
    return configured


@contextmanager
def announced(settings: WebSettings, credentials: Credentials) -> Iterator[None]:
    """Leave a note for `running_settings`, since the port may be another than the config's."""
    note, text = credentials.folder / _NOTE, msgspec.json.encode(settings)
    with suppress(OSError):  # a full or read-only disk still serves
        note.write_bytes(text)
    try:
        yield
    finally:
        with suppress(OSError):
            if note.read_bytes() == text:
                note.unlink()


def pairing_link(settings: WebSettings, credentials: Credentials, watcher: str) -> str:
    from teachbox.sync.peer.pairing import PairingLink

    if not settings.secure:
        raise ConfigError('Pairing needs HTTPS; set host = "0.0.0.0" under [web] in the config.')
    url = f"{page_address(settings)}sync/{watcher}"
    return str(PairingLink(url, credentials.fingerprint(settings), credentials.pair()))


def invitation(link: str, settings: WebSettings) -> str:
    """The link in words and as a QR code, for a terminal."""
    lines = [qr_code(link), f"Open {link}"]
    if link.partition("://")[2].startswith(("127.", "localhost:", "[::1]")):
        remedy = "put this computer's name in `url`" if settings.url else 'set host = "0.0.0.0"'
        lines.append(f"Only this computer can; for a phone, {remedy} under [web].")
    if link.startswith("https"):
        lines.append("If the device made its own certificate, a browser warns about it once.")
    return "\n".join(lines)


def qr_code(text: str) -> str:
    drawing = io.StringIO()
    segno.make_qr(text, error="L").terminal(drawing, compact=True, border=2)
    return drawing.getvalue()
