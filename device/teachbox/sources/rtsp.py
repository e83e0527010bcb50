"""RTSP cameras, through FFmpeg."""

import errno
import re
import socket
import ssl
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import av

from teachbox.errors import InputError
from teachbox.sources import troubles
from teachbox.sources.reconnecting import OPENING, Captures, Wait
from teachbox.sources.settings import SourceSettings
from teachbox.sources.stream import QUICK_START, Track
from teachbox.sources.url import Address

_DIGESTS = ("MD5", "MD5-SESS")  # all that FFmpeg has
_PORTS = {"rtsp": 554, "rtsps": 322}
# What another transport would not mend.
_FINAL = (
    av.HTTPUnauthorizedError,
    av.HTTPForbiddenError,
    av.HTTPNotFoundError,
    ConnectionRefusedError,
)


def rtsp_captures(address: Address, track: Track, settings: SourceSettings) -> Captures:
    """Over TCP if the camera will, since UDP loses packets on Wi-Fi, which smears the picture."""
    for transport in ("tcp", "udp") if address.scheme == "rtsp" else ("tcp",):  # UDP has no TLS
        yield Wait(OPENING * settings.timeout)
        worked, trouble = False, None
        try:
            with _open(address, track, transport, settings) as container:
                for capture in track.captures(container):
                    worked = True
                    yield capture
        except av.FFmpegError as error:
            trouble = error
        if worked or isinstance(trouble, _FINAL):
            break
    if trouble:
        raise InputError(_in_words(trouble, address, settings))


def _open(
    address: Address, track: Track, transport: str, settings: SourceSettings
) -> av.container.InputContainer:
    options = {
        "protocol_whitelist": "tcp,tls,rtp,udp",
        "rtsp_transport": transport,
        "allowed_media_types": track.kind,
        "tls_verify": str(int(settings.verify_tls)),
        **QUICK_START,
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    return av.open(
        address.url_with_login,
        "r",
        "rtsp",
        options=options,
        timeout=(OPENING * settings.timeout, settings.timeout),
    )


def _in_words(error: av.FFmpegError, address: Address, settings: SourceSettings) -> str:
    """Never the error's own text, which quotes the address."""
    match error:
        case av.HTTPUnauthorizedError():
            return troubles.login_trouble(_challenges(address, settings), _DIGESTS)
        case av.HTTPForbiddenError():
            return troubles.REFUSED_LOGIN
        case av.HTTPNotFoundError():
            return troubles.NO_SUCH_PATH
        case av.ExitError() | TimeoutError():
            return troubles.SILENT
        case OSError(errno=errno.EIO) if settings.verify_tls and address.scheme == "rtsps":
            return troubles.UNTRUSTED  # all that FFmpeg says of a failed handshake
        case av.InvalidDataError() | av.ArgumentError():
            return troubles.NOT_A_STREAM
    return f"{str(error.strerror).lower()}."


def _challenges(address: Address, settings: SourceSettings) -> str:
    """Asks the camera how it wants a login, which FFmpeg does not tell."""
    reply = b""
    with suppress(OSError, ValueError), ExitStack() as stack:
        parts = urlsplit(address.url)
        place = parts.hostname, parts.port or _PORTS[address.scheme]
        camera = stack.enter_context(socket.create_connection(place, settings.timeout))
        if address.scheme == "rtsps":
            tls = ssl.create_default_context()
            if not settings.verify_tls:
                tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
            camera = stack.enter_context(tls.wrap_socket(camera, server_hostname=parts.hostname))
        camera.sendall(f"DESCRIBE {address.url} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        reply = camera.recv(8192)
    return ", ".join(re.findall(r"(?im)^www-authenticate: *(.*?)\r?$", reply.decode("latin-1")))
