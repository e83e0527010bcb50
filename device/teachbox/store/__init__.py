"""What has been taught, in an SQLite catalogue from which all else is derived."""

from teachbox.store.records import Burst, Example, NewExample, Take, Undone
from teachbox.store.store import Store

__all__ = ["Burst", "Example", "NewExample", "Store", "Take", "Undone"]
