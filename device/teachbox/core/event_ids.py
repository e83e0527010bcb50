"""Ids of events. Each holds its time, so history needs no second index, and sorts by id."""

import itertools
import secrets
import time

_SERIAL_BITS = 20
_serials = itertools.count(secrets.randbits(_SERIAL_BITS))  # tells processes and restarts apart


def new_id() -> str:
    return id_text(first_at(time.time()) | next(_serials) % 2**_SERIAL_BITS)


def id_text(number: int) -> str:
    """Text, since JavaScript would round a number of this size."""
    return f"{number:016x}"


def first_at(unix_time: float) -> int:
    """The lowest id of that millisecond."""
    return round(unix_time * 1000) << _SERIAL_BITS


def time_of(number: int) -> float:
    return (number >> _SERIAL_BITS) / 1000
