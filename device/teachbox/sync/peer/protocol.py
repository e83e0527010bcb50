"""What paired devices say to each other. The caller keeps all the state."""

from typing import Annotated, NamedTuple, TypeAlias

import msgspec

from teachbox.core.model_identity import ModelIdentity
from teachbox.store.changeset import MAX_STATES, Count, Cursor, ExampleStates, Want

MAX_MESSAGE_BYTES = 32 << 20

_Wants: TypeAlias = Annotated[list[Want], msgspec.Meta(max_length=MAX_STATES)]


class Mark(NamedTuple):
    """A point in the server's history. Cursors hold only for as long as the server has it."""

    sequence: Count
    operation: str
    clock: Count
    pull_only: bool
    media: bool


class Request(msgspec.Struct, omit_defaults=True):
    mark: Mark | None = None
    after: Cursor | None = None  # what has changed since?
    wants: _Wants = msgspec.field(default=[], name="wishes")  # send these
    states: ExampleStates = []  # which of these do you want?
    bundle: bytes = b""  # take these
    model: ModelIdentity | None = None  # the caller's, which a new store may take


class Reply(msgspec.Struct, omit_defaults=True):
    model: ModelIdentity
    mark: Mark | None = None  # None if the request's mark is unknown, and nothing was done
    refusal: str = ""
    states: ExampleStates = []
    after: Cursor | None = None  # where those states end
    wants: _Wants = msgspec.field(default=[], name="wishes")
    bundle: bytes = b""
