"""The many forms in which callers hand over things to teach or classify."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from io import IOBase
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from teachbox.core.model_identity import Medium
from teachbox.media.walk import walk
from teachbox.pipeline.base import Item

Items: TypeAlias = "Item | Iterable[Item]"

_STACK_AXES = {"vector": 2, "picture": 4}
_NO_COLLECTIONS = bytes, bytearray, IOBase, Mapping


def each_item(items: Items, medium: Medium) -> Iterator[Item]:
    """Flatten one item, a list of them, a stack in one array, or a folder."""
    if isinstance(items, str | PathLike):
        yield from walk([Path(items)], medium)
        return
    given: Any = np.asarray(items) if hasattr(items, "__array__") else items
    if _is_collection(given, medium):
        for member in given:
            found = each_item(member, medium)
            yield from found if isinstance(given, Sequence | np.ndarray) else map(_kept, found)
    else:
        yield given


def describe(item: Item) -> str:
    return str(item) if isinstance(item, str | PathLike) else "the item"


def _kept(item: Item) -> Item:
    """Items are read ahead, and by then a generator may have refilled or closed this one."""
    if isinstance(item, np.ndarray | list | tuple):
        return deepcopy(item)
    from PIL.Image import Image

    from teachbox.media.images import load_picture

    return load_picture(item) if isinstance(item, Image) else item


def _is_collection(given: object, medium: Medium) -> bool:
    if isinstance(given, np.ndarray):
        of_objects = given.ndim == 1 and given.dtype.kind in "UO"  # such as a column of paths
        return of_objects or given.ndim == _STACK_AXES.get(medium)
    if isinstance(given, list | tuple) and given and isinstance(given[-1], Number):
        return False  # a vector's values, or sound with its rate
    return isinstance(given, Iterable) and not isinstance(given, _NO_COLLECTIONS)
