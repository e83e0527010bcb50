"""What every kind of remote offers."""

from dataclasses import dataclass, field
from typing import Protocol

from teachbox.core.model_identity import ModelIdentity
from teachbox.store import Store


@dataclass(slots=True)
class SyncCounts:
    """What one sync did."""

    received: int = 0  # examples that arrived or changed
    sent: int = 0
    problems: list[str] = field(default_factory=list)  # a sentence for each bundle passed over


class Remote(Protocol):
    """Serves one store and one thread at a time."""

    name: str  # holds no secret

    def model(self) -> ModelIdentity | None:
        """The model of the examples there, or None if there are none."""

    def sync(self, store: Store, counts: SyncCounts) -> None:
        """Exchange all that is new, counting as it goes, so that a failure loses no count."""

    def close(self) -> None: ...
