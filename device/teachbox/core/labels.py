"""What a class may be called."""

import secrets
import unicodedata

from teachbox.errors import InputError

MAX_LABEL_LENGTH = 200  # Home Assistant cuts a state at 255


def check_label(label: str) -> str:
    """Return the label exactly as given, or say why it can't be one."""
    if not isinstance(label, str):
        raise InputError(f"A label is text, not {type(label).__name__}.")
    if not label.strip():
        raise InputError("A label can't be blank.")
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"A label has at most {MAX_LABEL_LENGTH} characters, not {len(label)}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise InputError(f"The label {label!r} holds a control character or invalid Unicode.")
    return label


def unnamed_label(number: int) -> str:
    """A name for a class that nobody named. Equal labels merge in sync, hence the random part."""
    return f"class {number} ({secrets.token_hex(4)})"
