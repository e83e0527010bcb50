"""A picture and sound classifier that people teach on the device.

with teachbox.open("kitchen") as box:
    box.teach("mug", ["mug-1.jpg", "mug-2.jpg"])
    print(box.classify("what-is-this.jpg").label)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from teachbox.core.region import Region
from teachbox.errors import (
    ConfigError,
    EmptyStoreError,
    InputError,
    ModelError,
    SourceError,
    StoreError,
    SyncError,
    TeachboxError,
)

if TYPE_CHECKING:
    from teachbox.box import Box
    from teachbox.box import Box as open  # noqa: N813
    from teachbox.core.prediction import Prediction
    from teachbox.live.watch import watch
    from teachbox.pipeline.tracking import Span
    from teachbox.store import Take

__all__ = [
    "Box",
    "ConfigError",
    "EmptyStoreError",
    "InputError",
    "ModelError",
    "Prediction",
    "Region",
    "SourceError",
    "Span",
    "StoreError",
    "SyncError",
    "Take",
    "TeachboxError",
    "open",
    "watch",
]

# Imported on first use, so that commands which only read the catalogue start quickly.
_LAZY = {
    "Box": ("box", "Box"),
    "open": ("box", "Box"),
    "watch": ("live.watch", "watch"),
    "Prediction": ("core.prediction", "Prediction"),
    "Take": ("store", "Take"),
    "Span": ("pipeline.tracking", "Span"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'teachbox' has no attribute {name!r}")
        module, attribute = _LAZY[name]
        return getattr(import_module(f"teachbox.{module}"), attribute)
