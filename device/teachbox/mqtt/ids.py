"""The device's id: safe in topics, and the same after a restart."""

import os
import secrets
import socket
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from teachbox.errors import StoreError
from teachbox.store import Store
from teachbox.store.class_ids import short_digest

_SERIAL_NUMBER = Path("/sys/firmware/devicetree/base/serial-number")
_MADE_UP_ADDRESS = 1 << 40  # the multicast bit, which uuid sets when it finds no network card


def device_id(stores: Sequence[Store]) -> str:
    """A clone of the SD card gets another, and so does a second `run` with stores of its own.

    Each store notes it, with where it then was, so that it survives changes to the watchers.
    """
    # A container's addresses are new at each start, and its folders are those of every other.
    contained = bool(os.environ.get("TEACHBOX_CONTAINER"))
    hardware = "container" if contained else _hardware()
    places = {store: short_digest(f"{hardware} {store.folder.resolve()}") for store in stores}
    notes = {store: store.setting("mqtt device") or {} for store in stores}
    noted = (notes[store].get(place) for store, place in places.items())
    device: str = next(
        filter(None, noted), secrets.token_hex(4) if contained else places[stores[0]]
    )
    for store, place in places.items():
        if notes[store] != {place: device}:
            with suppress(StoreError):  # a read-only disk
                store.set_setting("mqtt device", {place: device})
    return device


def _hardware() -> str:
    with suppress(OSError):
        return _SERIAL_NUMBER.read_bytes().hex()
    address = uuid.getnode()
    return socket.gethostname() if address & _MADE_UP_ADDRESS else str(address)
