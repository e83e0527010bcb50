"""One watcher's events as MQTT messages."""

from collections import Counter, defaultdict
from dataclasses import asdict
from itertools import islice

from teachbox.core.prediction import Area
from teachbox.live import events
from teachbox.live.messages import message
from teachbox.live.watcher import Watcher
from teachbox.mqtt import discovery
from teachbox.mqtt.connection import Connection, Payload
from teachbox.mqtt.settings import MqttSettings
from teachbox.store.class_ids import class_ids
from teachbox.sync.state import SyncState
from teachbox.util.loop_thread import LoopThread

# Each new value is a row in Home Assistant's database, so confidence is sent sparingly.
_CONFIDENCE_SECONDS = 10.0
_CONFIDENCE_STEP = 0.05


class Publisher:
    """All but `on_event` runs on `thread`."""

    def __init__(
        self,
        watcher: Watcher,
        thread: LoopThread,
        connection: Connection,
        topics: discovery.Topics,
        settings: MqttSettings,
    ) -> None:
        self._watcher = watcher
        self._thread = thread
        self._connection = connection
        self._topics = topics
        self._settings = settings
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by id and event type
        self._ids: dict[str, str] = {}
        self._announced: set[str] = set()
        self._label: str | None = None
        self._id: str | None = None
        self._confidence = 0.0
        self._area: Area | None = None
        self._faulty: str | None = None
        self._flaw: float | None = None
        self._syncs = False
        self._found: events.SourceFound | None = None  # used on the source's thread

    def start(self) -> None:
        watcher = self._watcher
        self._retain("availability", "online" if watcher.source_up else "offline")
        self._report(events.SyncChanged(watcher.sync_state or SyncState()))
        self._label, self._faulty = watcher.label, watcher.faulty
        self._announce()
        self._review_confidence()

    def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.SourceFound) and self._watcher.interrupted:
            self._found = event  # until the label is back, or a sensor would be off and on again
        elif not isinstance(event, events.Reading):
            self._thread.post(self._report, event)
        elif self._found and not self._watcher.interrupted:
            self._thread.post(self._report, self._found)
            self._found = None

    def _report(self, event: events.Event) -> None:
        match event:
            case events.Changed(label=label, confidence=confidence):
                self._id = self._ids.get(label or "")
                self._label, self._confidence, self._area = label, confidence, event.area
                self._faulty, self._flaw = event.faulty, event.flaw
                self._publish_state()
            case events.Sighting(event_type) if event_type in discovery.EVENT_TYPES:
                if self._settings.image and (jpeg := event.jpeg()):
                    self._retain("image", jpeg)
                if id_ := self._ids.get(event.about or ""):
                    self._counts[id_][event_type] += 1
                    self._publish_counts()
            case events.Purged() if self._settings.image:
                self._connection.clear_retained(self._topics.of(self._watcher.name, "image"))
            case events.SourceFound():
                self._retain("availability", "online")
            case events.SourceLost():
                self._retain("availability", "offline")
            case events.ClassesChanged():
                self._announce()
            case events.SyncChanged(state=state):
                synced, self._syncs = self._syncs, state.status != "off"
                if not (synced and state.status == "syncing"):  # or each round would add two rows
                    self._retain("sync", asdict(state))
                if synced != self._syncs:
                    self._announce()
        self._send(event)  # last, so that an automation finds the picture and the count in place

    def _announce(self) -> None:
        watcher = self._watcher
        watcher.refresh()  # so that the classes are as new as the ids' slots
        self._ids = class_ids(
            watcher.box.store.bindings, islice(watcher.classes, discovery.MAX_CLASSES)
        )
        self._id = self._ids.get(self._label or "", self._id)
        self._publish_state()
        self._publish_counts()
        self._retain("edits", {"undo": watcher.class_list.to_undo, "redo": watcher.to_redo})
        if not self._settings.discovery:
            return
        configs = discovery.configs(
            self._topics,
            watcher.name,
            self._ids,
            watcher.class_list.background,
            self._syncs,
            image=self._settings.image,
            inspects=bool(watcher.inspected),
            counted="verdict" if watcher.triggered else "recognised",
        )
        for topic in self._announced - configs.keys():
            self._connection.clear_retained(topic)
        for topic, config in configs.items():
            self._connection.publish_retained(topic, config)
        self._announced = set(configs)

    def _review_confidence(self) -> None:
        self._thread.after(_CONFIDENCE_SECONDS, self._review_confidence)
        reading = self._watcher.reading
        if reading is None or reading.label != self._label:
            return
        if abs(reading.confidence - self._confidence) >= _CONFIDENCE_STEP:
            self._confidence, self._area = reading.confidence, reading.area
            self._publish_state()

    def _publish_state(self) -> None:
        state = {
            "label": self._label,
            "confidence": None if self._label is None else round(self._confidence, 2),
            "area": self._area,
            "flaw": self._flaw and round(self._flaw, 4),
            "faulty": self._faulty,
            "id": self._id,
            "text": discovery.state_text(self._label),
        }
        self._retain("state", state)

    def _publish_counts(self) -> None:
        self._retain("counts", {id_: dict(self._counts[id_]) for id_ in self._ids.values()})

    def _send(self, event: events.Event) -> None:
        fields = message(event)
        if fields and fields["event_type"] in discovery.EVENT_TYPES:
            if "confidence" in fields:
                fields["confidence"] = round(fields["confidence"], 2)
            self._connection.send(self._topics.of(self._watcher.name, "event"), fields)

    def _retain(self, leaf: str, payload: Payload) -> None:
        self._connection.publish_retained(self._topics.of(self._watcher.name, leaf), payload)
