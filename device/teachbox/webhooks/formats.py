"""An event as the headers and body of a request."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from teachbox.core.prediction import is_faulty


class Request(NamedTuple):
    headers: dict[str, str]
    body: bytes


def as_json(message: Mapping[str, Any], jpeg: bytes | None) -> Request:
    fields = {**message, "picture": jpeg} if jpeg else message  # bytes become base64
    return Request({"Content-Type": "application/json"}, msgspec.json.encode(fields))


def as_ntfy(message: Mapping[str, Any], jpeg: bytes | None) -> Request:
    title, text = {"Title": f"teachbox {message['watcher']}"}, _words(message).encode()
    if not jpeg:
        return Request(title, text)
    # The picture takes the body. As an RFC 2047 word, no text can reach beyond its header.
    encoded = f"=?UTF-8?B?{b64encode(text).decode()}?="
    return Request(title | {"Message": encoded, "Filename": f"{message['id']}.jpg"}, jpeg)


FORMATS: dict[str, Callable[[Mapping[str, Any], bytes | None], Request]] = {
    "json": as_json,
    "ntfy": as_ntfy,
}


def _words(message: Mapping[str, Any]) -> str:
    match message:
        case {"event_type": "recognised" | "verdict", "label": str(label), "confidence": sure}:
            return f"{label} ({sure:.0%})"
        case {"best": best, "flaw": float(flaw)} if is_faulty(flaw):
            return f"faulty {best}"
        case {"event_type": "verdict"}:
            return "unknown"
        case {"message": str(text)}:
            return text
    subject = message.get("summary") or message.get("label") or message.get("best")
    return f"{message['event_type']}: {subject}"
