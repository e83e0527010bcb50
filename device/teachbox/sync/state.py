"""How sync is going, for the terminal, the page and Home Assistant."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

# "serving": this device calls no remote, but a paired device has lately called it.
Status: TypeAlias = Literal["off", "serving", "syncing", "synced", "failed"]


@dataclass(frozen=True, slots=True)
class SyncState:
    status: Status = "off"
    detail: str = ""  # what went wrong, or may be; it never holds a secret
    received: int = 0  # examples that have arrived or changed since the start
    sent: int = 0

    def __str__(self) -> str:
        match self.status:
            case "synced":
                return f"synced: {self.detail or f'{self.received} received, {self.sent} sent'}"
            case "failed":
                return f"failed: {self.detail}"
            case "serving":
                return "serving a paired device"
        return self.status
