"""What paired devices say to each other. The caller keeps all the state."""

from typing import Annotated, NamedTuple, TypeAlias

import msgspec

from teachbox.core.model_identity import ModelIdentity
from teachbox.store.changeset import MAX_STATES, ExampleStates, Want

MAX_MESSAGE_BYTES = 32 << 20

_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_Wants: TypeAlias = Annotated[list[Want], msgspec.Meta(max_length=MAX_STATES)]


class Cursor(NamedTuple):
    """A place in a store's examples, in the order of their last changes."""

    sequence: _Count = 0
    number: _Count = 0


class Mark(NamedTuple):
    """A moment in the host's history. Cursors hold only for as long as the host recalls it."""

    sequence: _Count
    operation: str
    clock: _Count
    pull_only: bool
    media: bool


class Request(msgspec.Struct, omit_defaults=True):
    mark: Mark | None = None
    after: Cursor | None = None  # what has changed since?
    wants: _Wants = msgspec.field(default=[], name="wishes")  # send these
    states: ExampleStates = []  # which of these do you want?
    bundle: bytes = b""  # take these


class Reply(msgspec.Struct, omit_defaults=True):
    model: ModelIdentity
    mark: Mark | None = None  # None if the request's mark is unknown, and nothing was done
    refusal: str = ""
    states: ExampleStates = []
    after: Cursor | None = None  # where those states end
    wants: _Wants = msgspec.field(default=[], name="wishes")
    bundle: bytes = b""
