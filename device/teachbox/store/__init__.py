"""The catalogue: the truth about what has been taught."""

from teachbox.store.records import Burst, Example, NewExample, Take, Undone
from teachbox.store.store import Store

__all__ = ["Burst", "Example", "NewExample", "Store", "Take", "Undone"]
