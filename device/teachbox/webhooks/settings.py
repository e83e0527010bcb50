"""Which events go to which address."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from teachbox.core.labels import check_label
from teachbox.core.sightings import SIGHTING_TYPES

EVENT_TYPES = *SIGHTING_TYPES, "taught", "undone", "redone", "fault", "lost"


class WebhookSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    format: Literal["json", "ntfy"] = "json"
    events: Annotated[tuple[str, ...], Meta(min_length=1)] = ("recognised", "faulty", "verdict")
    watchers: tuple[str, ...] = ()  # none means all
    classes: tuple[str, ...] = ()
    picture: bool = False
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    cooldown: Annotated[float, Meta(ge=0, le=86_400)] = 0.0
    timeout: Annotated[float, Meta(ge=0.1, le=60)] = 10.0
    retries: Annotated[int, Meta(ge=0, le=10)] = 3

    def __post_init__(self) -> None:
        try:
            valid = bool(re.fullmatch(r"https?://[^\s/:]\S*", self.url, re.I) and self.host)
        except ValueError:  # its text would quote the address
            valid = False
        if not valid:
            raise ValueError("`url` looks like https://host/path, with no spaces")
        if unknown := set(self.events).difference(EVENT_TYPES):
            raise ValueError(f"`events` are {', '.join(EVENT_TYPES)}, not {min(unknown)!r}")
        for label in self.classes:
            check_label(label)
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.A) and re.fullmatch(r"[!-~][ -~]*", value)):
                raise ValueError("each of `headers` is a name and one line of ASCII text")

    def __repr__(self) -> str:
        return f"WebhookSettings({self.host})"

    @property
    def host(self) -> str:
        """All of it that may be shown: a path or a header is often the password."""
        parts = urlsplit(self.url)
        return f"{parts.hostname or ''}{f':{parts.port}' if parts.port else ''}"
