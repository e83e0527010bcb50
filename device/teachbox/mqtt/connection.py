"""A connection that mends itself, and puts back what the broker should hold."""

import logging
import secrets
import ssl
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Self

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from teachbox.errors import ConfigError
from teachbox.mqtt.settings import MqttSettings
from teachbox.util.loop_thread import LoopThread

log = logging.getLogger(__name__)

Payload = str | Mapping[str, object]

_KEEPALIVE_SECONDS = 20
_MAX_RETRY_SECONDS = 10
_GOODBYE_SECONDS = 2.0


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

        # A random id, since equal ones throw each other off the broker.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2,
            f"teachbox{secrets.token_hex(7)}",
            protocol=MQTTProtocolVersion.MQTTv5,
        )
        client.username_pw_set(settings.username, settings.password)
        if settings.uses_tls:
            client.tls_set_context(_verifying_context(settings.ca_file))
        client.will_set(status_topic, "offline", retain=True)
        client.reconnect_delay_set(max_delay=_MAX_RETRY_SECONDS)
        client.on_connect = lambda _c, _u, _flags, reason, _p: thread.post(self._answered, reason)
        client.on_disconnect = lambda *_: thread.post(self._dropped)
        # paho passes no reason, but calls this while it is handling the error.
        client.on_connect_fail = lambda *_: thread.post(self._unreachable, sys.exception())
        client.on_message = lambda _c, _u, message: thread.post(on_message, message)
        client.message_callback_add(
            status_topic, lambda _c, _u, message: thread.post(self._contradicted, message.payload)
        )

    def __enter__(self) -> Self:
        settings = self._settings
        self._client.connect_async(settings.host, settings.broker_port, _KEEPALIVE_SECONDS)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        """Call it once the thread has stopped."""
        self.send(self._status_topic, "offline", retain=True)
        self._client.disconnect()
        # Stopping waits for paho's thread, which a silent broker or name server can hold up.
        stopping = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopping.start()
        stopping.join(_GOODBYE_SECONDS)

    def send(self, topic: str, payload: Payload, *, retain: bool = False) -> None:
        if self._connected:
            data = payload if isinstance(payload, str) else msgspec.json.encode(payload)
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
        if isinstance(error, ssl.SSLCertVerificationError):
            why = error.verify_message.rstrip(".")
            self._complain(f"is not trusted ({why}; check `host` and `ca_file`)")
        else:
            self._complain(f"can't be reached ({error})")

    def _contradicted(self, status: bytes | bytearray) -> None:
        if status == b"online":
            self._complain("has another teachbox of this name (give each its own `device`)")
        elif status == b"offline":  # the will of a session that died before this one began
            self.send(self._status_topic, "online", retain=True)

    def _complain(self, problem: str) -> None:
        if problem not in self._complaints:
            self._complaints.add(problem)
            log.warning("The MQTT broker %s %s.", self._settings.address, problem)


def _verifying_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError as error:
        raise ConfigError(f"`mqtt.ca_file`: {ca_file} holds no certificate in PEM form.") from error
    except (OSError, ValueError) as error:
        raise ConfigError(f"`mqtt.ca_file`: {ca_file} can't be read ({error}).") from error
    # Python 3.13 sets this, and so refuses the usual home-made certificate authority.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
