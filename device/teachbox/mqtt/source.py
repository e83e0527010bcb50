"""The source mqtt:TOPIC: pictures that others publish, such as Frigate's snapshots."""

import re
import sys
from collections.abc import Iterator

from paho.mqtt.client import MQTTMessage, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from teachbox.errors import ConfigError
from teachbox.mqtt.client import connect, disconnect, new_client, why_unreachable
from teachbox.mqtt.settings import MqttSettings
from teachbox.sources.base import Arrival
from teachbox.sources.pushed import PushedSource
from teachbox.sources.settings import SourceSettings

_FILTER = re.compile(r"((\+|[^/+#\0]{1,200})/){0,30}(\+|#|[^/+#\0]{1,200})")
# A retained picture is an old one, which would get another verdict at each reconnection.
_NEW_ONLY = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)


class MqttSource(PushedSource):
    """It has a connection of its own, so that no command waits behind a picture."""

    def __init__(self, spec: str, broker: MqttSettings | None, settings: SourceSettings) -> None:
        super().__init__(spec, settings)
        self._topic = spec.removeprefix("mqtt:").strip()
        if not _FILTER.fullmatch(self._topic.removeprefix("/")):
            raise ConfigError(
                "An MQTT source names only a topic, as in mqtt:frigate/porch/person/snapshot; "
                "the broker goes under [mqtt]."
            )
        if broker is None:
            raise ConfigError(f"The source {spec} needs a broker, under [mqtt] in the config.")
        self._broker = broker
        self._own_events = [f"{broker.prefix}/+/+/{leaf}" for leaf in ("event", "image")]
        client = self._client = new_client(broker)
        client.on_connect = lambda _c, _u, _flags, reason, _p: self._answered(reason)
        client.on_subscribe = lambda _c, _u, _id, reasons, _p: self._subscribed(reasons[0])
        client.on_connect_fail = lambda *_: self._lose(why_unreachable(sys.exception()))
        client.on_disconnect = lambda *_: self._dropped_off()
        client.on_message = lambda _c, _u, message: self._receive(message)

    def __iter__(self) -> Iterator[Arrival]:
        connect(self._client, self._broker)
        try:
            yield from super().__iter__()
        finally:
            disconnect(self._client)

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._lose(f"refuses the connection ({reason})")
        else:
            self._client.subscribe(self._topic, options=_NEW_ONLY)

    def _subscribed(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._lose(f"refuses the topic {self._topic} ({reason})")
        else:
            self.lost = None

    def _dropped_off(self) -> None:
        if not self.lost:
            self._lose("has gone")

    def _lose(self, problem: str) -> None:
        self.lost = f"The MQTT broker {self._broker.address} {problem}."

    def _receive(self, message: MQTTMessage) -> None:
        # With a wide filter, each of these would cause the next.
        echo = any(topic_matches_sub(each, message.topic) for each in self._own_events)
        if message.payload and not echo:  # an empty one only clears what was retained
            self.put(bytes(message.payload), message.topic)
