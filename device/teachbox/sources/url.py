"""Stream addresses, whose logins people type as they are, and which must show nowhere."""

import re
from functools import partial
from typing import NamedTuple
from urllib.parse import quote, unquote

from teachbox.errors import SourceError

SCHEMES = ("rtsp", "rtsps", "http", "https")

# The login is as short as it can be, provided that any later @ is in a parameter's value, or
# follows what can only be a host.
_HOST = r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::[0-9]{1,5})?)"
_ADDRESS = re.compile(
    rf"(?P<scheme>[a-z][a-z0-9]*)://(?:(?P<login>.*?)@)??{_HOST}"
    r"(?P<rest>[/?][^@]*(?:=.*)?)?",
    re.IGNORECASE,
)
_WITHOUT_LOGIN = re.compile(
    rf"(?P<scheme>[a-z]+)://(?P<login>)(?=[\w.-]+/|[0-9]+(?:\.[0-9]+){{3}}:){_HOST}"
    r"(?![^@]*:[^@]*@)(?P<rest>/.*)",
    re.IGNORECASE,
)
_MAY_HOLD_SECRET = re.compile(
    r"://|:.*@|[?&].*="
    # With the scheme forgotten or mistyped: a host and a path, or parameters in a path.
    r"|^\s*(?:(?:rtsps?|https?)[:;]|[\w-]+(?:[.:][\w-]+)+/|[^/.][^/]*/.*=)",
    re.DOTALL | re.IGNORECASE,
)
# A parameter's value, which runs on over any & that starts no other parameter.
_PASSWORD = re.compile(r"([?&;/_]\w*(?:pas|pwd|pw)\w*=)(.*?)(?=[&_][a-z]\w*=|$)", re.IGNORECASE)
_UNSAFE_IN_LOGIN = re.compile(r"[\0- #%/?@\udc80-\udcff]")
_PLAIN = "!$&'()*+,;=:~"  # what means the same in an address whether it is escaped or not


class AddressError(SourceError):
    """A mistyped address, which no waiting will mend."""


class Address(NamedTuple):
    scheme: str
    host: str
    rest: str  # the path and the query, escaped
    login: tuple[str, str] | None  # the user name and the password, not escaped

    def __repr__(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def url(self) -> str:
        """Without the login."""
        return f"{self.scheme}://{self.host}{self.rest}"

    @property
    def url_with_login(self) -> str:
        if not self.login:
            return self.url
        # Little is escaped, because FFmpeg cuts a login off at 127 characters.
        escape = partial(quote, safe="", errors="surrogateescape")
        login = _UNSAFE_IN_LOGIN.sub(lambda found: escape(found[0]), ":".join(self.login))
        return f"{self.scheme}://{login}@{self.host}{self.rest}"


def is_address(spec: str) -> bool:
    """Whether this is meant as an address, even if it is mistyped."""
    return bool(_MAY_HOLD_SECRET.search(spec))


def redact(spec: str) -> str:
    """Of an address, only the host: cameras also take passwords in the path and the query."""
    if not is_address(spec):
        return spec
    parts = _parse(spec)
    if not parts or "@" in (parts["rest"] or ""):  # what looks like the host could be a password
        return "the stream"
    return f"{parts['scheme'].lower()}://{parts['host']}"


def meanings(spec: str) -> list[Address]:
    """What the address means if its escapes are escapes, and, if that differs, as it was typed.

    Only the camera can tell whether `%41` or `+` is a part of its password.
    """
    parts = _parse(spec)
    if not parts or parts["scheme"].lower() not in SCHEMES:
        raise AddressError(
            "A stream's address looks like rtsp://user:password@host/path, and starts with "
            f"one of {', '.join(SCHEMES)}."
        )
    scheme, host, rest = parts["scheme"].lower(), parts["host"], parts["rest"] or ""
    user, _, password = (parts["login"] or "").partition(":")
    typed = (user, password) if parts["login"] else None
    login = typed and (_unescaped(user), _unescaped(password))
    literal = _PASSWORD.sub(lambda found: found[1] + quote(found[2], safe=""), rest)
    # FFmpeg sends an RTSP path as it is, and many cameras compare it as it is.
    usual = rest.replace(" ", "%20") if scheme.startswith("rtsp") else _escaped(_sent_part(rest))
    both = Address(scheme, host, usual, login), Address(scheme, host, _escaped(literal), typed)
    return list(dict.fromkeys(both))


def _parse(spec: str) -> re.Match[str] | None:
    return _WITHOUT_LOGIN.fullmatch(spec.strip()) or _ADDRESS.fullmatch(spec.strip())


def _unescaped(text: str) -> str:
    return unquote(text, errors="surrogateescape")  # a password need not be UTF-8


def _sent_part(rest: str) -> str:
    """A # starts a fragment, which is not for the camera, unless it is in a parameter's value."""
    before, _, _ = rest.partition("#")
    return rest if "=" in before else before


def _escaped(rest: str) -> str:
    """What is percent-escaped already stays as it is."""
    return quote(re.sub(r"%(?![0-9a-fA-F]{2})", "%25", rest), safe=f"%/?@{_PLAIN}")
