"""Requests to one camera, with its login, and their replies as files of bounded cost."""

import logging
import os
import ssl
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import requests
import urllib3
from requests.auth import AuthBase, HTTPBasicAuth, HTTPDigestAuth

from teachbox.errors import InputError
from teachbox.media.kinds import HEAD_BYTES
from teachbox.media.memory import MAX_PACKET_BYTES, MEGABYTE
from teachbox.sources import troubles
from teachbox.sources.reconnecting import OPENING
from teachbox.sources.settings import SourceSettings
from teachbox.sources.url import Address

_DIGESTS = ("SHA-256", "MD5", "MD5-SESS", "SHA", "SHA-512")  # all that requests has
_CHUNK_BYTES = 2**16

# urllib3 logs whole addresses, and some cameras take the password in them.
_asking = threading.local()
for _name in "urllib3.connection", "urllib3.connectionpool":
    logging.getLogger(_name).addFilter(lambda _: not getattr(_asking, "camera", False))


class Client(requests.Session):
    """It serves one thread. Between two calls of `progress`, only so much is read, for so long."""

    def __init__(self, address: Address, settings: SourceSettings) -> None:
        super().__init__()
        self.address = address
        self.longest_wait = OPENING * settings.timeout
        self.trouble: str | None = None  # why a reply ended early
        self.trust_env = False  # a proxy is not for a camera, nor a .netrc
        self.headers.update({"Accept-Encoding": "identity", "Connection": "close"})
        self.verify = settings.verify_tls and (ssl.get_default_verify_paths().cafile or True)
        if not settings.verify_tls:
            warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)
        self._login: AuthBase | None = None
        self.progress()

    def progress(self) -> None:
        self.trouble = None
        self._bytes_left = MAX_PACKET_BYTES
        self._deadline = time.monotonic() + self.longest_wait

    @property
    def exhausted(self) -> bool:
        return self._bytes_left < 0

    def spend(self, size: int) -> bool:
        """Whether reading may go on."""
        self._bytes_left -= size
        if self.exhausted:
            self.trouble = f"it sends over {MAX_PACKET_BYTES // MEGABYTE} MB with no whole frame."
        elif time.monotonic() > self._deadline:
            self.trouble = "it sends no whole frame in time."
        else:
            return True
        return False

    def fetch(self, url: str, seconds: float, span: str | None = None) -> requests.Response:
        """Raises InputError, in words that never quote the address."""
        try:
            _asking.camera = True
            response = self._logged_in(url, seconds, span)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise InputError(_in_words(error)) from None
        finally:
            _asking.camera = False
        if response.status_code >= 300:
            response.close()
            raise InputError(self._refusal(response))
        return response

    def _logged_in(self, url: str, seconds: float, span: str | None) -> requests.Response:
        # A playlist may name other hosts, which get no login.
        login = self.address.login if _origin(url) == _origin(self.address.url) else None
        headers = {"Range": f"bytes={span}"} if span else None

        def get() -> requests.Response:
            auth = self._login if login else None
            return self.get(url, auth=auth, headers=headers, timeout=seconds, stream=True)

        response = get()
        if response.status_code == 401 and login and not self._login:
            response.close()
            if "digest" in response.headers.get("WWW-Authenticate", "").lower():
                self._login = HTTPDigestAuth(*login)
            else:
                self._login = HTTPBasicAuth(
                    *(part.encode(errors="surrogateescape") for part in login)
                )
            response = get()
        return response

    def _refusal(self, response: requests.Response) -> str:
        match response.status_code:
            case 401 if not self.address.login and "=" not in self.address.rest:
                return "it wants a login, as in http://user:password@host/path."
            case 401:
                challenges = response.headers.get("WWW-Authenticate", "")
                return troubles.login_trouble(challenges, _DIGESTS)
            case 403:
                return troubles.REFUSED_LOGIN
            case 404:
                return troubles.NO_SUCH_PATH
            case 429 | 503:
                return "it says that it is busy."
        return f"it answers with HTTP status {response.status_code}."


class Reply:
    """A reply's body. Reading never raises, which FFmpeg would print: it ends, and notes why."""

    def __init__(self, client: Client, url: str, seconds: float, span: str | None = None) -> None:
        self._client = client
        self._response = response = client.fetch(url, seconds, span)
        self.name = response.url  # after redirections; a playlist's links start from it
        self.media_type = response.headers.get("Content-Type", "").lower()
        self.length = response.raw.length_remaining
        self._seekable = not span and response.headers.get("Accept-Ranges") == "bytes"
        self._ahead = b""
        self._position = self._received = 0

    def head(self) -> bytes:
        """The first bytes, which are still there to be read."""
        while len(self._ahead) < HEAD_BYTES and (data := self._receive(HEAD_BYTES)):
            self._ahead += data
        return self._ahead

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(_CHUNK_BYTES), b"")

    def read(self, size: int) -> bytes:
        if self._position != self._received - len(self._ahead):
            self._resume()
        data, self._ahead = self._ahead[:size] or self._receive(size), self._ahead[size:]
        self._position += len(data)
        return data

    def seekable(self) -> bool:
        """An MP4 file may keep its index at its end."""
        return self._seekable and self.length is not None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.length)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._response.close()

    def _resume(self) -> None:
        self.close()
        self._ahead, self._received = b"", self._position
        with suppress(InputError):  # past the end
            client = self._client
            self._response = client.fetch(self.name, client.longest_wait, f"{self._position}-")

    def _receive(self, size: int) -> bytes:
        """Whatever has come, without waiting for more."""
        try:
            data: bytes = self._response.raw.read1(size, decode_content=True) or b""
        except urllib3.exceptions.HTTPError as error:
            self._client.trouble = _in_words(error)
            return b""
        self._received += len(data)
        return data if self._client.spend(len(data)) else b""


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _in_words(error: BaseException) -> str:
    """By the system's error at the root of it."""
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError():
                return troubles.UNTRUSTED
            case ssl.SSLError():
                return "it does not speak HTTPS, or only an outdated kind."
            case TimeoutError():
                return troubles.SILENT
            case OSError(strerror=str(reason)):
                return f"{reason.lower()}."
        cause = cause.__cause__ or cause.__context__
    return "its answer breaks off, or is not HTTP."
