"""The classes that a watcher offers, and the names by which keys and buttons know them."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from teachbox.core.labels import check_label, normal_label, unnamed_label
from teachbox.errors import StoreError
from teachbox.store import Store
from teachbox.store.journal import UNDO_DEPTH
from teachbox.store.slots import ADDED, DEALT, NAMED

KEYS = range(1, 10)


class ClassList:
    """A cached view of the store, which any process may change; `refresh` catches up."""

    def __init__(self, store: Store, named: Sequence[str] = (), background: Sequence[str] = ()):
        self._store = store
        self._named = [*named, *background]
        self._named_background = background
        self._seen: tuple[object, ...] = ()
        self._slots: dict[str, str] = {}
        self._deals: dict[int, dict[str, int]] = {}
        slots = store.bindings.all()
        # The one to show for a class, which may have several.
        self.own_keys = {label: key for key in KEYS if (label := slots.get(f"{DEALT}{key}"))}
        self.classes: dict[str, int] = {}  # with those that are named or added but still empty
        self.background: frozenset[str] = frozenset()
        self.to_undo: str | None = None  # in words
        self.to_redo: str | None = None
        self.refresh()

    @property
    def outdated(self) -> bool:
        """Whether the examples have changed; cheap enough for every frame."""
        return self._store.latest_change() != self._seen[0]

    def refresh(self) -> bool:
        """Returns whether anything had changed."""
        store = self._store
        change, region = store.latest_change(), store.region()
        edits = store.next_summary(), store.next_summary(redo=True)
        if (change, store.bindings.all(), region, edits) == self._seen:
            return False
        offered = [store.bindings.follow(name) for name in self._named]
        # A class that one of these is merged into must not fall silent.
        silenced = [store.bindings.follow(name, merges=False) for name in self._named_background]
        self._slots = store.bindings.all()
        classes = dict.fromkeys(offered, 0) | store.classes() | self._empty_added_classes()
        former, self.own_keys, self.classes = self.own_keys, self._keys_for(classes), classes
        if self.own_keys != former:
            self._save_deal()
        marked = (
            label for label, kind in store.kinds(self.classes).items() if kind == "background"
        )
        self.background = frozenset([*silenced, *marked])
        self.to_undo, self.to_redo = edits
        self._seen = change, self._slots, region, edits
        return True

    def follow(self, name: str) -> str:
        """What the class that the config calls `name` is called now."""
        return self._slots.get(NAMED + normal_label(name)) or self._store.bindings.follow(name)

    def is_named(self, label: str) -> bool:
        """Whether the config names this class, which keeps it on offer."""
        return label in map(self.follow, self._named)

    def unless_background(self, label: str | None) -> str | None:
        return None if label in self.background else label

    def new_label(self) -> str:
        return unnamed_label(len(self.classes) + 1)

    def add(self, label: str) -> None:
        """Offer a class before it has any examples, on the first key whose class is gone."""
        self.refresh()
        if (label := check_label(label)) not in self.classes:
            keys = self.keys()
            free = [key for key in KEYS if keys.get(key) not in self.classes]
            needs_key = free and label not in keys.values()
            self._store.add_class(label, f"key:{free[0]}" if needs_key else None)

    def keys(self) -> dict[int, str]:
        """Named classes come first; a key then keeps its class, and free keys take new ones."""
        dealt = {key: label for label, key in self.own_keys.items()}
        return dict(sorted((dealt | self._bound_keys()).items()))

    def claim_key(self, key: int) -> str:
        """The key's class, which is a new one if it had none."""
        label = self.keys().get(key) or unnamed_label(key)
        if self._slots.get(f"key:{key}") != label:
            self._store.bindings.bind(f"key:{key}", label)
            self._slots = self._slots | {f"key:{key}": label}
        return label

    def _bound_keys(self) -> dict[int, str]:
        named = dict(zip(KEYS, dict.fromkeys(map(self.follow, self._named)), strict=False))
        return {
            key: label
            for key in KEYS
            if (label := self._slots.get(f"key:{key}")) and label not in named.values()
        } | named

    def _keys_for(self, classes: Collection[str]) -> dict[str, int]:
        """Each deal is remembered, so that an undo brings back the keys as they were."""
        bound = self._bound_keys()
        situation = hash((frozenset(classes), frozenset(bound.items())))
        self._deals[situation] = self._deals.pop(situation, {}) or self._deal(classes, bound)
        if len(self._deals) > UNDO_DEPTH:
            del self._deals[next(iter(self._deals))]
        return self._deals[situation]

    def _deal(self, classes: Collection[str], bound: dict[int, str]) -> dict[str, int]:
        """No class's key changes because another class has come or gone."""
        before = self.own_keys
        own = {
            label: key
            for label, key in before.items()
            if label in classes and bound.get(key, label) == label
        }
        for key, label in sorted(bound.items()):
            if label in classes:
                own.setdefault(label, key)
        offered = dict.fromkeys(
            [*before.values(), *KEYS]
        )  # a renamed class finds its old one first
        free = (key for key in offered if key not in bound and key not in own.values())
        passed_over = self.classes.keys() - before.keys()
        waiting = (label for label in classes if label not in own and label not in passed_over)
        return own | dict(zip(waiting, free, strict=False))

    def _save_deal(self) -> None:
        """So that the next start goes on from it."""
        slots = {f"{DEALT}{key}": label for label, key in self.own_keys.items()}
        with suppress(StoreError):  # a full or read-only disk must still classify
            self._store.bindings.replace(DEALT, slots)
            kept = {s: label for s, label in self._slots.items() if not s.startswith(DEALT)}
            self._slots = kept | slots

    def _empty_added_classes(self) -> dict[str, int]:
        added = (label for slot, label in self._slots.items() if slot.startswith(ADDED))
        return {label: 0 for label in added if not self._store.count_bursts(label, up_to=1)}
