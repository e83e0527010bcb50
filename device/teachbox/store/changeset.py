"""Examples as they travel between stores, and the limits that every example keeps to."""

import sqlite3
import zlib
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from teachbox.core.labels import check_label, received_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.store.kinds import is_mark

if TYPE_CHECKING:
    from teachbox.store.codec import Codec

MAX_VIEWS = 256
MAX_EXAMPLE_BYTES = 2 << 20
MAX_STATES = 1 << 14  # in a changeset
LAST_TIME = 2**34  # in the year 2514, so that any calendar can show it

Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Id: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Stamp: TypeAlias = Annotated[str, Meta(pattern=r"\A([0-7][0-9a-f]{27})?\Z")]


class ExampleState(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """What can change of an example. A purged one has only its id and `deleted`."""

    id: Id
    label: str
    first_label: str
    label_stamp: Stamp
    deleted: bool
    deleted_stamp: Stamp
    size: Annotated[int, Meta(ge=0, le=MAX_EXAMPLE_BYTES)]  # of the body that comes along, or 0
    media: bool  # whether that body includes a crop or clip

    @property
    def purged(self) -> bool:
        return not self.label_stamp


class ExampleData(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    take: Id
    burst: Id
    taught: Annotated[int, Meta(ge=0, le=LAST_TIME)]
    region: Annotated[str, Meta(pattern=r"\A[0-9.,e-]{7,64}\Z")]
    source: str | None
    codes: bytes
    media: bytes

    @property
    def size(self) -> int:
        return len(self.codes) + len(self.media)


class Want(NamedTuple):
    """What to send of an example besides its state."""

    id: Id
    body: bool
    media: bool


class Cursor(NamedTuple):
    """A place in a store's examples, in the order of their last changes."""

    sequence: Count = 0
    number: Count = 0


class Changeset(NamedTuple):
    """As many examples as are held in memory, and merged in one transaction."""

    states: list[ExampleState]
    bodies: dict[str, ExampleData]  # by id


ExampleStates: TypeAlias = Annotated[list[ExampleState], Meta(max_length=MAX_STATES)]


def checked_states(states: list[ExampleState]) -> list[ExampleState]:
    """States from elsewhere, with their labels in normal form."""
    if len({state.id for state in states}) < len(states):
        raise InputError("An example is listed twice.")
    labels = set()
    for state in states:
        if state.purged:
            valid = state == ExampleState(state.id, "", "", "", True, "", 0, False)
        else:
            valid = bool(state.deleted_stamp) and (state.size > 0 or not state.media)
            labels |= {state.label, state.first_label}
        if not valid or (is_mark(state.id) and (state.deleted or state.size)):
            raise InputError("An example's state contradicts itself.")
    normal = {label: received_label(label) for label in labels} | {"": ""}
    return [replace(s, label=normal[s.label], first_label=normal[s.first_label]) for s in states]


def check_body(body: ExampleData, vector_size: int) -> None:
    views, rest = divmod(len(body.codes), vector_size)
    if rest or not 1 <= views <= MAX_VIEWS:
        raise InputError(f"An example has 1 to {MAX_VIEWS} whole vectors.")
    if body.size > MAX_EXAMPLE_BYTES:
        raise InputError(f"An example takes at most {MAX_EXAMPLE_BYTES >> 20} MiB.")
    Region.parse(body.region)
    if body.source is not None:
        check_label(body.source)


def checked_changeset(
    states: list[ExampleState], bodies: list[ExampleData], codec: "Codec"
) -> Changeset:
    """Pair bodies from elsewhere with the states that announced them."""
    announced = [state for state in states if state.size]
    if [(s.size, s.media) for s in announced] != [(b.size, bool(b.media)) for b in bodies]:
        raise InputError("The examples differ from their list.")
    for body in bodies:
        check_body(body, codec.vector_size)
    codec.check(b"".join(body.codes for body in bodies))
    ids = (state.id for state in announced)
    return Changeset(states, dict(zip(ids, bodies, strict=True)))


def insert_body(db: sqlite3.Connection, number: int, body: ExampleData, vector_size: int) -> None:
    origin = (body.take, body.burst, body.taught, body.region, body.source)
    db.execute(
        "UPDATE examples SET take = ?, burst = ?, taught = ?, region = ?, source = ?, views = ?,"
        " checksum = ? WHERE number = ?",
        [*origin, len(body.codes) // vector_size, zlib.crc32(body.codes), number],
    )
    db.execute("INSERT INTO vectors VALUES (?, ?)", [number, body.codes])
    if body.media:
        db.execute("INSERT INTO media VALUES (?, ?)", [number, body.media])
