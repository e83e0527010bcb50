"""The entities that Home Assistant is told about.

A label appears only in fields that are plain text. Topics and templates use its class's id.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from teachbox.core.labels import MAX_LABEL_LENGTH

EVENT_TYPES = ("recognised", "faulty", "verdict", "taught", "undone", "redone", "fault")
MAX_CLASSES = 100  # with entities of their own

_RESERVED_STATES = ("None", "unknown", "unavailable")
_NEED_NO_SOURCE = ("event", "undo", "redo", "sync", "image", "count_")

_Entity: TypeAlias = tuple[str, str, dict[str, Any]]  # platform, key, fields


def state_text(label: str | None) -> str | None:
    """The label, in a form that Home Assistant can't take for the lack of one."""
    return f'"{label}"' if label and label.strip() in _RESERVED_STATES else label


@dataclass(frozen=True, slots=True)
class Topics:
    prefix: str
    discovery_prefix: str
    device: str

    @property
    def status(self) -> str:
        return f"{self.prefix}/{self.device}/status"

    @property
    def home_assistant_status(self) -> str:
        return f"{self.discovery_prefix}/status"

    def of(self, watcher: str, leaf: str) -> str:
        return f"{self.prefix}/{self.device}/{watcher}/{leaf}"

    def config(self, platform: str, entity: str) -> str:
        return f"{self.discovery_prefix}/{platform}/teachbox-{self.device}/{entity}/config"


def configs(
    topics: Topics,
    watcher: str,
    ids: Mapping[str, str],
    background: Collection[str],
    syncs: bool,
    *,
    image: bool = False,
    inspects: bool = False,
    counted: str = "recognised",
) -> dict[str, dict[str, Any]]:
    """The discovery message for each topic. A watcher is one device in Home Assistant."""
    device = f"teachbox/{topics.device}/{watcher}"
    name = "teachbox" if watcher == "default" else f"teachbox {watcher}"
    shared = {
        "device": {
            "identifiers": [device],
            "name": name,
            "model": "teachbox",
        },
        "origin": {"name": "teachbox"},
        "availability": [{"topic": topics.status}, {"topic": topics.of(watcher, "availability")}],
        "availability_mode": "all",
    }
    sourceless = {"availability": [{"topic": topics.status}]}
    entities = [
        *_watcher_entities(syncs, image, inspects),
        *_class_entities(ids, background, counted),
    ]
    return {
        topics.config(platform, f"{key}-{watcher}"): shared
        | (sourceless if key.startswith(_NEED_NO_SOURCE) else {})
        | {"unique_id": f"{device}/{key}"}
        # Or Home Assistant would begin it with the device's area.
        | {"default_entity_id": f"{platform}.{_slug(name)}_{_slug(fields['name']) or key}"}
        | {
            field: topics.of(watcher, value) if field.endswith("_topic") else value
            for field, value in fields.items()
        }
        for platform, key, fields in entities
    }


def _slug(name: str) -> str:
    """As Home Assistant would make it; empty if that takes its tables of other scripts."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    words = re.findall(r"[^\W_]+", plain)
    return "_".join(words) if all(map(str.isascii, words)) else ""


def _watcher_entities(syncs: bool, image: bool, inspects: bool) -> Iterator[_Entity]:
    def sensor(name: str, leaf: str, value: str, **more: object) -> _Entity:
        fields = {"name": name, "state_topic": leaf, "value_template": "{{ " + value + " }}"}
        return "sensor", name.lower(), fields | more

    yield sensor("Label", "state", "value_json.text")
    percent = "none if value_json.confidence is none else (100 * value_json.confidence) | round"
    yield sensor("Confidence", "state", percent, unit_of_measurement="%")
    if syncs:
        yield sensor("Sync", "sync", "value_json.status", entity_category="diagnostic")
    if inspects:
        template = "{{ 'OFF' if value_json.faulty is none else 'ON' }}"
        faulty = {"name": "Faulty", "state_topic": "state", "value_template": template}
        yield "binary_sensor", "faulty", faulty | {"device_class": "problem"}
    if image:
        yield "image", "image", {"name": "Last event", "image_topic": "image"}
    yield "event", "event", {"name": "Event", "state_topic": "event", "event_types": EVENT_TYPES}
    yield "button", "trigger", {"name": "Trigger", "command_topic": "trigger"}
    for step in "undo", "redo":
        button = {"name": step.title(), "command_topic": step, "entity_category": "config"}
        preview = "{{ {'summary': value_json." + step + "} | tojson }}"
        attributes = {"json_attributes_topic": "edits", "json_attributes_template": preview}
        yield "button", step, button | attributes
    teach = {"name": "Teach", "command_topic": "teach", "entity_category": "config"}
    yield "text", "teach", teach | {"min": 1, "max": MAX_LABEL_LENGTH}


def _class_entities(
    ids: Mapping[str, str], background: Collection[str], counted: str
) -> Iterator[_Entity]:
    for label, id_ in ids.items():
        teach = {"name": f"Teach {label}", "command_topic": "teach", "payload_press": label}
        yield "button", f"teach_{id_}", teach | {"entity_category": "config"}
        if label not in background:
            template = "{{ 'ON' if value_json.id == '" + id_ + "' else 'OFF' }}"
            present = {"name": label, "state_topic": "state", "value_template": template}
            yield "binary_sensor", f"class_{id_}", present
            counts = "value_json.get('" + id_ + "', {})"
            count = {
                "name": f"{label} count",
                "state_topic": "counts",
                "value_template": "{{ " + counts + ".get('" + counted + "', 0) }}",
                "state_class": "total_increasing",  # so that a restart's zero loses no statistics
                "json_attributes_topic": "counts",
                "json_attributes_template": "{{ " + counts + " | tojson }}",
            }
            yield "sensor", f"count_{id_}", count
