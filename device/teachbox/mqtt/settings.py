"""Which broker to talk to, and under what name."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

_TLS_PORT = 8883
_HOST = re.compile(r"([\w-]{1,63}(\.|\Z))+|[0-9a-f]*:[0-9a-f]*:[\w:]*", re.A | re.I)  # or IPv6
_NAME = re.compile(r"[\w-]{1,64}", re.A)
_TOPIC = re.compile(r"[\w-]{1,64}(/[\w-]{1,64}){0,7}", re.A)

_Login = Annotated[str, Meta(max_length=4096)]


class MqttSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    username: _Login | None = None
    password: _Login | None = None
    tls: bool | None = None  # so by default with a `ca_file`, and on the port for TLS
    ca_file: str | None = None  # trusted instead of the system's authorities
    device: str | None = None  # by default made from the hardware, so that clones differ
    prefix: str = "teachbox"
    image: bool = False  # publish the picture of the last event
    discovery: bool = True
    discovery_prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        if not _HOST.fullmatch(self.host):
            raise ValueError("`host` is a bare name or address, with no mqtt://, login or port")
        if self.password is not None and not self.username:
            raise ValueError("`password` needs a `username`")
        if self.ca_file is not None and self.tls is False:
            raise ValueError("`ca_file` is of no use with `tls = false`")
        if self.device is not None and not _NAME.fullmatch(self.device):
            raise ValueError("`device` is up to 64 of a-z, A-Z, 0-9, - and _")
        for key in "prefix", "discovery_prefix":
            if not _TOPIC.fullmatch(getattr(self, key)):
                raise ValueError(f"`{key}` is words of a-z, A-Z, 0-9, - and _, joined by /")

    def __repr__(self) -> str:
        return f"MqttSettings({self.address})"  # never the password

    @property
    def uses_tls(self) -> bool:
        implied = self.ca_file is not None or self.port == _TLS_PORT
        return implied if self.tls is None else self.tls

    @property
    def broker_port(self) -> int:
        return self.port or (_TLS_PORT if self.uses_tls else 1883)

    @property
    def address(self) -> str:
        return f"{self.host}:{self.broker_port}"
