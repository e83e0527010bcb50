"""Where the page is served, and how."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

DEFAULT_PORT = 8750

_URL = re.compile(
    r"(https?)://([a-z0-9._-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?"
    r"(?P<path>/[\w./~%-]*)?",
    re.ASCII | re.IGNORECASE,
)


def origin_of(url: str) -> str:
    """As a browser writes it."""
    parts = urlsplit(url.lower())
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


class WebSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"  # "0.0.0.0" opens it to the network
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None  # unset: the default, or a free one
    https: bool | None = None  # unset: everywhere but on loopback
    certificate: str | None = None  # a PEM file; unset: one is made on first use
    key: str | None = None  # unset: it is in the certificate's file
    names: tuple[str, ...] = ()  # more host names that the page may be reached by
    url: str | None = None  # where browsers find it, if through a proxy or a container's port
    origins: tuple[str, ...] = ()  # sites whose pages may use the API, given a token

    def __post_init__(self) -> None:
        if self.url is not None and not _URL.fullmatch(self.url):
            raise ValueError("`url` looks like https://home.example/teachbox/")
        for origin in self.origins:
            if not (parts := _URL.fullmatch(origin)) or parts["path"] not in (None, "/"):
                raise ValueError(
                    f"each of `origins` is one site with no path, like http://localhost:1880, "
                    f"and not {origin!r}"
                )
        if self.key and not self.certificate:
            raise ValueError("`key` needs a `certificate`")
        if self.certificate and self.https is False:
            raise ValueError("`certificate` has no use with `https = false`")

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def secure(self) -> bool:
        return bool(self.certificate or not self.loopback) if self.https is None else self.https
