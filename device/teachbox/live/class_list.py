"""The classes that a watcher offers, and the names by which keys and buttons know them."""

import time
from collections.abc import Sequence

from teachbox.core.labels import unnamed_label
from teachbox.store import Store

KEYS = range(1, 10)

_BACKGROUND = "background:"
_ADDED = "added:"
_NAMED = "name:"


class ClassList:
    """A cached view of the store, which any process may change; `refresh` catches up."""

    def __init__(self, store: Store, named: Sequence[str] = (), background: Sequence[str] = ()):
        self._store = store
        self._named = [*named, *background]
        self._named_background = background
        self._seen: tuple[object, ...] = ()
        self._slots: dict[str, str] = {}
        self.classes: dict[str, int] = {}  # with those that are named or added but still empty
        self.background: frozenset[str] = frozenset()
        self.refresh()

    @property
    def outdated(self) -> bool:
        """Whether the examples have changed; cheap enough for every frame."""
        return self._store.latest_change() != self._seen[0]

    def refresh(self) -> bool:
        """Returns whether anything had changed."""
        seen = self._store.latest_change(), self._store.bindings.all(), self._store.region()
        if seen == self._seen:
            return False
        offered = [self._store.bindings.follow(name) for name in self._named]
        self._slots = self._store.bindings.all()
        self.classes = (
            dict.fromkeys(offered, 0) | self._store.classes() | self._empty_added_classes()
        )
        self.background = frozenset(
            [*map(self.follow, self._named_background), *self._bound(_BACKGROUND).values()]
        )
        self._seen = seen[0], self._slots, seen[2]
        return True

    def follow(self, name: str) -> str:
        """What the class that the config calls `name` is called now."""
        return self._slots.get(_NAMED + name) or self._store.bindings.follow(name)

    def new_label(self) -> str:
        return unnamed_label(len(self.classes) + 1)

    def add(self, label: str) -> None:
        """Offer a class before it has any examples, on the first key whose class is gone."""
        if label not in self.classes:
            self.refresh()
            keys = self.keys()
            free = [key for key in KEYS if keys.get(key) not in self.classes]
            if free and label not in keys.values():
                self._store.bindings.bind(f"key:{free[0]}", label)
            self._mark(_ADDED, label, True)

    def drop(self, label: str) -> None:
        """Stop offering a class that has no examples."""
        self._mark(_ADDED, label, False)

    def set_background(self, label: str, background: bool) -> None:
        """A background class soaks up what would be mistaken for others, and never fires."""
        self._mark(_BACKGROUND, label, background)

    def keys(self) -> dict[int, str]:
        """Named classes come first; a key then keeps its class, and free keys take the rest."""
        named = dict(zip(KEYS, dict.fromkeys(map(self.follow, self._named)), strict=False))
        keys = {
            key: label
            for key in KEYS
            if (label := self._slots.get(f"key:{key}")) and label not in named.values()
        } | named
        free_keys = (key for key in KEYS if key not in keys)
        keyless = (label for label in self.classes if label not in keys.values())
        return dict(sorted((keys | dict(zip(free_keys, keyless, strict=False))).items()))

    def claim_key(self, key: int) -> str:
        """The key's class, which is a new one if it had none."""
        label = self.keys().get(key) or unnamed_label(key)
        if self._slots.get(f"key:{key}") != label:
            self._store.bindings.bind(f"key:{key}", label)
            self._slots = self._slots | {f"key:{key}": label}
        return label

    def _bound(self, prefix: str) -> dict[str, str]:
        return {slot: label for slot, label in self._slots.items() if slot.startswith(prefix)}

    def _empty_added_classes(self) -> dict[str, int]:
        added = self._bound(_ADDED).values()
        return {label: 0 for label in added if not self._store.count_bursts(label, up_to=1)}

    def _mark(self, prefix: str, label: str, on: bool) -> None:
        slots = [slot for slot, bound in self._bound(prefix).items() if bound == label]
        if on and not slots:
            self._store.bindings.bind(f"{prefix}{time.time_ns():016x}", label)
        elif not on:
            for slot in slots:
                self._store.bindings.unbind(slot)
