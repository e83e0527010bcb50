"""TOML files that people type, read into checked structs."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from teachbox.errors import TeachboxError

T = TypeVar("T")

MAX_BYTES = 65_536


def read_toml(path: Path, shape: type[T], noun: str, failure: type[TeachboxError]) -> T:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise failure(f"The {noun} {path} can't be read: {error.strerror}.") from error
    return parse_toml(content, shape, f"{noun} {path}", failure)


def parse_toml(content: bytes, shape: type[T], origin: str, failure: type[TeachboxError]) -> T:
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES:,} bytes")
        return msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), shape)
    except UnicodeDecodeError as error:
        raise failure(f"The {origin} must be saved as UTF-8 text.") from error
    except tomllib.TOMLDecodeError as error:
        raise failure(
            f"The {origin} is not valid TOML: {error}; text needs straight quotes, and a path "
            "with backslashes needs single ones."
        ) from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        reason = str(error).replace("`$.", "`").replace(". - at", " - at").removesuffix(".")
        raise failure(f"The {origin} can't be used: {reason}.") from error
