"""Events in words. Only changes are logged, to spare an SD card."""

import logging

from teachbox.live import events
from teachbox.live.watcher import Listener, Watcher
from teachbox.util.plural import counted

log = logging.getLogger(__name__)


def in_words(event: events.Event) -> str | None:
    match event:
        case events.Changed(faulty=str(label)):
            return f"faulty {label}"
        case events.Verdict(faulty=str(label)):
            return f"verdict: faulty {label}"
        case events.Changed(label=None):
            return "unknown"
        case events.Changed(label=label, confidence=confidence):
            return f"{label} ({confidence:.0%})"
        case events.Verdict(label=label):
            return f"verdict: {label or 'unknown'}"
        case events.TakeEnded(take=take) if take:
            return f'taught "{take.label}": {counted(take.size, "example")}'
        case events.Undid(edit):
            return f"undid {edit.summary}"
        case events.Redid(edit):
            return f"redid {edit.summary}"
        case events.SourceFound():
            return "the source is running"
        case events.SourceLost(reason=text) | events.Fault(message=text):
            return text
    return None


def log_changes(watcher: Watcher, *, labels: bool = True) -> Listener:
    def listener(event: events.Event) -> None:
        if (labels or not isinstance(event, events.Changed)) and (text := in_words(event)):
            trouble = isinstance(event, events.SourceLost | events.Fault)
            log.log(logging.WARNING if trouble else logging.INFO, "%s: %s", watcher.name, text)

    return listener
