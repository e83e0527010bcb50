"""A connection that mends itself, and puts back what the broker should hold."""

import logging
import sys
from collections.abc import Callable, Mapping
from typing import Self

import msgspec
from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from teachbox.mqtt.client import connect, disconnect, new_client, why_unreachable
from teachbox.mqtt.settings import MqttSettings
from teachbox.util.loop_thread import LoopThread

log = logging.getLogger(__name__)

Payload = str | bytes | Mapping[str, object]


class Connection:
    """Use it on `thread`, where it also calls back. It never waits for the broker.

    Everything goes at QoS 0 and nothing is saved up while the broker is away: states are sent
    again on connecting, and an event or command that came late would be a wrong one.
    """

    def __init__(
        self,
        settings: MqttSettings,
        thread: LoopThread,
        status_topic: str,
        subscriptions: Mapping[str, SubscribeOptions],
        on_message: Callable[[MQTTMessage], None],
    ) -> None:
        self._settings = settings
        self._status_topic = status_topic
        self._subscriptions = {
            **subscriptions,
            status_topic: SubscribeOptions(
                noLocal=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
            ),
        }
        self.retained: dict[str, Payload] = {}
        self._connected = False
        self._complaints: set[str] = set()

        client = self._client = new_client(settings)
        client.will_set(status_topic, "offline", retain=True)
        client.on_connect = lambda _c, _u, _flags, reason, _p: thread.post(self._answered, reason)
        client.on_disconnect = lambda *_: thread.post(self._dropped)
        # paho passes no reason, but calls this while it is handling the error.
        client.on_connect_fail = lambda *_: thread.post(self._unreachable, sys.exception())
        client.on_message = lambda _c, _u, message: thread.post(on_message, message)
        client.message_callback_add(
            status_topic, lambda _c, _u, message: thread.post(self._contradicted, message.payload)
        )

    def __enter__(self) -> Self:
        connect(self._client, self._settings)
        return self

    def __exit__(self, *_: object) -> None:
        """Call it once the thread has stopped."""
        self.send(self._status_topic, "offline", retain=True)
        disconnect(self._client)

    def send(self, topic: str, payload: Payload, *, retain: bool = False) -> None:
        if self._connected:
            data = payload if isinstance(payload, str | bytes) else msgspec.json.encode(payload)
            self._client.publish(topic, data, retain=retain)

    def publish_retained(self, topic: str, payload: Payload) -> None:
        """Have the broker retain this; it is sent only if it is news."""
        if self.retained.get(topic) != payload:
            self.retained[topic] = payload
            self.send(topic, payload, retain=True)

    def clear_retained(self, topic: str) -> None:
        self.retained.pop(topic, None)
        self.send(topic, "", retain=True)

    def resend(self) -> None:
        # The status comes last, so that no old state is ever shown as available.
        for topic, payload in [*self.retained.items(), (self._status_topic, "online")]:
            self.send(topic, payload, retain=True)

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._complain(f"refuses the connection ({reason})")
            return
        self._connected = True
        self._complaints.clear()
        log.info("Connected to %s; see the topic %s", self._settings.address, self._status_topic)
        self._client.subscribe(list(self._subscriptions.items()))
        self.resend()

    def _dropped(self) -> None:
        if self._connected:
            self._connected = False
            self._complain("has gone")
        elif not self._complaints:
            self._complain("hangs up without an answer (check `port` and `tls`)")

    def _unreachable(self, error: BaseException | None) -> None:
        self._complain(why_unreachable(error))

    def _contradicted(self, status: bytes | bytearray) -> None:
        if status == b"online":
            self._complain("has another teachbox of this name (give each its own `device`)")
        elif status == b"offline":  # the will of a session that died before this one began
            self.send(self._status_topic, "online", retain=True)

    def _complain(self, problem: str) -> None:
        if problem not in self._complaints:
            self._complaints.add(problem)
            log.warning("The MQTT broker %s %s.", self._settings.address, problem)
