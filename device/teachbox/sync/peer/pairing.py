"""The link that pairs two devices, and the links that a store has been given."""

import re
from dataclasses import dataclass, field
from typing import Self

from teachbox.errors import SyncError
from teachbox.store import Store

SCHEME = "teachbox://"

_PEERS = "peers"
_LINK = re.compile(rf"{SCHEME}([0-9a-f]{{64}}):([\w.~-]+)@([!-.0-?A-~]+/[!-?A-~]+)", re.ASCII)


@dataclass(frozen=True, slots=True)
class PairingLink:
    url: str
    fingerprint: str  # SHA-256 of the certificate, in hex
    token: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _LINK.fullmatch(text.strip())):
            raise SyncError(
                "That pairing link is incomplete; copy all that `teachbox link --sync` prints on "
                "the other device."
            )
        fingerprint, token, address = found.groups()
        return cls(f"https://{address}", fingerprint, token)

    def __str__(self) -> str:
        address = self.url.removeprefix("https://")
        return f"{SCHEME}{self.fingerprint}:{self.token}@{address}"


def paired(store: Store) -> dict[str, bool]:
    """Each link, and whether it was given with the promise that nothing would be sent."""
    return store.setting(_PEERS) or {}


def pair(store: Store, link: PairingLink, *, pull_only: bool) -> None:
    """Remember a link, in place of any older one to the same address."""
    links = paired(store).items()
    others = {text: only for text, only in links if PairingLink.parse(text).url != link.url}
    store.set_setting(_PEERS, others | {str(link): pull_only})


def unpair(store: Store) -> int:
    count = len(paired(store))
    store.set_setting(_PEERS, {})
    return count
