"""Events as flat JSON, the same for MQTT and webhooks."""

from typing import Any

from teachbox.live import events


def message(event: events.Event) -> dict[str, Any] | None:
    """None for one that is of no use outside."""

    def named(event_type: str, **fields: object) -> dict[str, Any]:
        return {"event_type": event_type, "id": event.id, "time": event.unix_time, **fields}

    match event:
        case events.Sighting(event_type, answer):
            return named(event_type, **answer)
        case events.TakeEnded(take=take) if take:
            return named("taught", label=take.label, examples=take.size)
        case events.Undid(edit):
            return named("undone", summary=edit.summary)
        case events.Redid(edit):
            return named("redone", summary=edit.summary)
        case events.Fault(message=text):
            return named("fault", message=text)
        case events.SourceLost(reason):
            return named("lost", message=reason)
    return None
