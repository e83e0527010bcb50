"""What has been taught, in an SQLite catalogue from which all else is derived."""

from teachbox.store.records import Burst, Edit, Example, NewExample, Take
from teachbox.store.store import Store

__all__ = ["Burst", "Edit", "Example", "NewExample", "Store", "Take"]
