"""Ids for the device and its classes: safe in topics, and the same after a restart."""

import hashlib
import itertools
import socket
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from teachbox.errors import StoreError
from teachbox.store import Store

_SERIAL_NUMBER = Path("/sys/firmware/devicetree/base/serial-number")
_MADE_UP_ADDRESS = 1 << 40  # the multicast bit, which uuid sets when it finds no network card
_SLOT = "entity:"


def device_id(stores: Sequence[Store]) -> str:
    """A clone of the SD card gets another, and so does a second `run` with stores of its own.

    Each store notes it, with where it then was, so that it survives changes to the watchers.
    """
    hardware = _hardware()
    places = {store: _digest(f"{hardware} {store.folder.resolve()}") for store in stores}
    notes = {store: store.setting("mqtt device") or {} for store in stores}
    noted = (notes[store].get(place) for store, place in places.items())
    device: str = next(filter(None, noted), places[stores[0]])
    for store, place in places.items():
        if notes[store] != {place: device}:
            with suppress(StoreError):  # a read-only disk
                store.set_setting("mqtt device", {place: device})
    return device


def class_ids(store: Store, labels: Iterable[str]) -> dict[str, str]:
    """An id follows its class through renames. When classes merge, the target's is kept."""
    bound = {
        slot.removeprefix(_SLOT): label
        for slot, label in sorted(store.bindings.all().items())
        if slot.startswith(_SLOT)
    }
    ids = {}
    for label in labels:
        own = [id_ for id_, its_label in bound.items() if its_label == label]
        if not own:
            candidates = (_digest(label + "\n" * attempt) for attempt in itertools.count())
            own = [next(id_ for id_ in candidates if id_ not in bound)]
            with suppress(StoreError):
                store.bindings.bind(_SLOT + own[0], label)
        ids[label] = _digest(label) if _digest(label) in own else own[0]
    return ids


def _hardware() -> str:
    with suppress(OSError):
        return _SERIAL_NUMBER.read_bytes().hex()
    address = uuid.getnode()
    return socket.gethostname() if address & _MADE_UP_ADDRESS else str(address)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
