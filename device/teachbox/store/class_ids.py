"""Ids for classes, which are safe in topics and outlast renames."""

import hashlib
import itertools
from collections.abc import Iterable
from contextlib import suppress

from teachbox.errors import StoreError
from teachbox.store.bindings import Bindings
from teachbox.store.slots import ENTITY


def class_labels(bindings: Bindings) -> dict[str, str]:
    """What the class of each id is called now."""
    return {
        slot.removeprefix(ENTITY): label
        for slot, label in sorted(bindings.all().items())
        if slot.startswith(ENTITY)
    }


def class_ids(bindings: Bindings, labels: Iterable[str]) -> dict[str, str]:
    """An id follows its class through renames. When classes merge, the target's is kept."""
    bound, ids = class_labels(bindings), {}
    for label in labels:
        own = [id_ for id_, its_label in bound.items() if its_label == label]
        if not own:
            candidates = (short_digest(label + "\n" * attempt) for attempt in itertools.count())
            own = [next(id_ for id_ in candidates if id_ not in bound)]
            with suppress(StoreError):
                bindings.bind(ENTITY + own[0], label)
        ids[label] = short_digest(label) if short_digest(label) in own else own[0]
    return ids


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
