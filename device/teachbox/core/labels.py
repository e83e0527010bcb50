"""What a class may be called."""

import re
import secrets
import unicodedata

from teachbox.errors import InputError

MAX_LABEL_LENGTH = 200  # Home Assistant cuts a state at 255

# Soft hyphens, zero-width spaces, direction marks, fillers and byte order marks.
_INVISIBLE = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0]"
)
# Joiners and variation selectors shape emoji and some scripts, but nothing in Latin text.
_IDLE_JOINERS = re.compile(r"(?:^|(?<=[ -\u024f])(?<![#*0-9©®]))[\u200c\u200d\ufe00-\ufe0f]+")


def check_label(label: str) -> str:
    """Return the label in its normal form, or say why it can't be one."""
    if not isinstance(label, str):
        raise InputError(f"A label is text, not {type(label).__name__}.")
    if not (normal := normal_label(label)):
        raise InputError("A label can't be blank.")
    if len(normal) > MAX_LABEL_LENGTH:
        raise InputError(f"A label has at most {MAX_LABEL_LENGTH} characters, not {len(normal)}.")
    _refuse_controls(label)
    return normal


def received_label(label: str) -> str:
    """Like `check_label`, but takes all that a format 1 store or its bundles may hold."""
    if label.strip() and len(label) <= MAX_LABEL_LENGTH:
        _refuse_controls(label)
        return normal_label(label)[:MAX_LABEL_LENGTH].rstrip() or "(blank)"
    return check_label(label)


def normal_label(label: str) -> str:
    """The one spelling of all those that look the same: NFC, with only single, inner spaces."""
    composed = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", label).split()))
    tidier = _IDLE_JOINERS.sub("", composed)
    return tidier if tidier == label else normal_label(tidier)


def unnamed_label(number: int) -> str:
    """A name for a class that nobody named. Equal labels merge in sync, hence the random part."""
    return f"class {number} ({secrets.token_hex(4)})"


def _refuse_controls(label: str) -> None:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise InputError(f"The label {label!r} holds a control character or invalid Unicode.")
