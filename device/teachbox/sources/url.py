"""Stream addresses, whose logins people type as they are, and which must show nowhere."""

import re
from urllib.parse import quote

from teachbox.errors import SourceError

SCHEMES = ("rtsp", "rtsps", "http", "https")

# The login is as short as it can be, provided that any later @ is in a parameter's value.
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][a-z0-9]*)://(?:(?P<login>.*?)@)??"
    r"(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::[0-9]{1,5})?)(?P<rest>[/?][^@]*(?:=.*)?)?",
    re.IGNORECASE,
)
_MAY_HOLD_SECRET = re.compile(r"://|:.*@|[?&].*=", re.DOTALL)


def is_address(spec: str) -> bool:
    """Whether this is meant as an address, even if it is mistyped."""
    return bool(_MAY_HOLD_SECRET.search(spec))


def redact(spec: str) -> str:
    """Of an address, only the host: cameras also take passwords in the path and the query."""
    if not is_address(spec):
        return spec
    parts = _ADDRESS.fullmatch(spec.strip())
    if not parts or "@" in (parts["rest"] or ""):  # what looks like the host could be a password
        return "the stream"
    return f"{parts['scheme'].lower()}://{parts['host']}"


def escape(spec: str) -> str:
    """The address as FFmpeg needs it. What is percent-escaped already stays as it is."""
    parts = _ADDRESS.fullmatch(spec.strip())
    if not parts or parts["scheme"].lower() not in SCHEMES:
        raise SourceError(
            "A stream's address looks like rtsp://user:password@host/path, and starts with "
            f"one of {', '.join(SCHEMES)}."
        )
    login = re.sub(r"%(?![0-9a-fA-F]{2})", "%25", parts["login"] or "")
    login = login and f"{quote(login, safe='%:')}@"
    return f"{parts['scheme'].lower()}://{login}{parts['host']}{parts['rest'] or ''}"
