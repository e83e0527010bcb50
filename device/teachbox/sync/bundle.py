"""The bundle, format 1: the file that carries examples. docs/sync.md specifies it."""

import hashlib
import struct
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Protocol, TypeVar

import msgspec

from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import InputError, ModelError, SyncError
from teachbox.store.changeset import (
    MAX_STATES,
    Changeset,
    ExampleData,
    ExampleState,
    ExampleStates,
    checked_changeset,
    checked_states,
)
from teachbox.store.model import same_model

FORMAT = 1
SUFFIX = ".teachbox"
MAX_FRAME_BYTES = 32 << 20  # packed or unpacked
MAX_DIMENSION = 1 << 18
MAX_TAPS = 64

_MAGIC = b"TEACHBOX"
_NUMBER = struct.Struct(">I")
_MAX_MODEL_BYTES = 4096

T = TypeVar("T")


class BundleError(SyncError):
    """A fault of one bundle, which need not keep others from arriving."""


class Readable(Protocol):
    def read(self, size: int, /) -> bytes:
        """That many bytes, or fewer at the end."""


class _Contents(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    states: ExampleStates
    last: bool


_Bodies = Annotated[list[ExampleData], msgspec.Meta(max_length=MAX_STATES)]


def write_bundle(
    model: ModelIdentity, changesets: Iterable[tuple[Changeset, bool]], *, quick: bool = False
) -> Generator[bytes, None, None]:
    """A bundle's bytes, from changesets that each say whether they are the last.

    `quick` seeks no repeats in the bodies, which have few. It takes half the time.
    """
    digest = _MAGIC + _NUMBER.pack(FORMAT)
    yield digest

    def frame(value: object, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> bytes:
        nonlocal digest
        packer = zlib.compressobj(level=1, strategy=strategy)
        packed = packer.compress(msgspec.msgpack.encode(value)) + packer.flush()
        digest = hashlib.sha256(digest + packed).digest()
        return _NUMBER.pack(len(packed)) + packed + digest

    for_bodies = zlib.Z_RLE if quick else zlib.Z_DEFAULT_STRATEGY
    yield frame(model)
    for changeset, last in changesets:
        yield frame(_Contents(changeset.states, last))
        yield frame(list(changeset.bodies.values()), for_bodies)


def small_bundle(model: ModelIdentity, changeset: Changeset, *, quick: bool = False) -> bytes:
    """A bundle of one changeset, as sync uses."""
    return b"".join(write_bundle(model, [(changeset, True)], quick=quick))


class BundleReader:
    """Yields only what has passed every check, so that no bundle can poison a store."""

    def __init__(self, stream: Readable, name: str) -> None:
        self._stream = stream
        self._name = name
        with self._checking():
            if not (magic := stream.read(len(_MAGIC))) or not _MAGIC.startswith(magic):
                raise BundleError(f"The file {name} is not a teachbox bundle.")
            number = self._read(_NUMBER.size)
            if (found := _NUMBER.unpack(number)[0]) > FORMAT:
                raise BundleError(
                    f"The bundle {name} has format {found}, so it is damaged or from a newer "
                    "teachbox than this one; upgrade teachbox to read it."
                )
            self._digest = magic + number
            self.model = self._frame(ModelIdentity, _MAX_MODEL_BYTES)
            check_model(self.model)

    def require(self, model: ModelIdentity) -> None:
        require_model(f"The bundle {self._name}", self.model, model)

    def changesets(self) -> Iterator[Changeset]:
        last = False
        while not last:
            contents = self._contents()
            last = contents.last
            yield self._changeset(contents)

    def only_changeset(
        self, worth_reading: Callable[[list[ExampleState]], bool] | None = None
    ) -> Changeset:
        """The changeset of a small bundle; without its bodies if they are not worth reading."""
        contents = self._contents()
        if not contents.last:
            raise BundleError(f"The bundle {self._name} is an export; import it instead.")
        has_bodies = any(state.size for state in contents.states)
        if has_bodies and worth_reading and not worth_reading(contents.states):
            return Changeset(contents.states, {})
        return self._changeset(contents)

    def _contents(self) -> _Contents:
        with self._checking():
            contents = self._frame(_Contents)
            if not (contents.states or contents.last):
                raise InputError("A changeset is empty.")
            contents.states = checked_states(contents.states)
        return contents

    def _changeset(self, contents: _Contents) -> Changeset:
        from teachbox.store.codec import Codec  # a sync with nothing new needs no numpy

        with self._checking():
            bodies: list[ExampleData] = self._frame(_Bodies)
            if contents.last and self._stream.read(1):
                raise InputError("Something follows its end.")
            return checked_changeset(contents.states, bodies, Codec(self.model))

    def _frame(self, kind: type[T], limit: int = MAX_FRAME_BYTES) -> T:
        too_large = InputError(f"A frame is cut or has more than {limit:,} bytes.")
        [size] = _NUMBER.unpack(self._read(_NUMBER.size))
        if size > limit:
            raise too_large
        packed = self._read(size)
        self._digest = hashlib.sha256(self._digest + packed).digest()
        if self._read(len(self._digest)) != self._digest:
            raise InputError("It fails its checksum.")
        unpacker = zlib.decompressobj()
        unpacked = unpacker.decompress(packed, limit)
        if not unpacker.eof:
            raise too_large
        return msgspec.msgpack.decode(unpacked, type=kind)

    def _read(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise InputError("It is cut short.")
        return data

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, RecursionError, msgspec.DecodeError, zlib.error) as error:
            known = isinstance(error, InputError)
            reason = printable(str(error)).rstrip(".") if known else "it is malformed"
            raise BundleError(
                f"The bundle {self._name} is damaged: {reason[0].lower()}{reason[1:]}."
            ) from None


def check_model(model: ModelIdentity) -> None:
    """Refuse a model from elsewhere that no store could be made for."""
    named = all(text and text.isprintable() for text in (model.name, model.fingerprint))
    sizes = model.tap_sizes
    sized = 0 < len(sizes) <= MAX_TAPS and min(sizes) > 0 and sum(sizes) <= MAX_DIMENSION
    if not (named and sized):
        raise InputError("It names an impossible model.")


def require_model(holder: str, theirs: ModelIdentity, ours: ModelIdentity) -> None:
    if not same_model(theirs, ours):
        raise ModelError(
            f"{holder} holds examples of {theirs}, but this store's are of {ours}; use a new "
            "store for them, or bring one side to the other's model with `teachbox migrate` and "
            "use a fresh export or remote."
        )


def printable(text: str) -> str:
    """Words from elsewhere, made fit for a terminal or a log."""
    return "".join(character if character.isprintable() else "?" for character in text[:500])
