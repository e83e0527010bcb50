"""The watchers on an MQTT broker: their events go out, and commands come in."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from paho.mqtt.client import MQTTMessage
from paho.mqtt.subscribeoptions import SubscribeOptions

from teachbox.errors import InputError
from teachbox.live.runner import Runner
from teachbox.live.watcher import Watcher
from teachbox.mqtt.connection import Connection
from teachbox.mqtt.discovery import Topics
from teachbox.mqtt.ids import device_id
from teachbox.mqtt.publisher import Publisher
from teachbox.mqtt.settings import MqttSettings
from teachbox.util.loop_thread import LoopThread

log = logging.getLogger(__name__)

_RETAINED = ("state", "availability", "sync", "edits", "counts", "image", "config")


def _teach(watcher: Watcher, payload: bytes) -> None:
    try:
        label = payload.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError("The label to teach is not UTF-8 text.") from None
    watcher.hold(label, watcher.take_seconds)


_COMMANDS: dict[str, Callable[[Watcher, bytes], object]] = {
    "teach": _teach,
    "undo": lambda watcher, _: watcher.undo(),
    "redo": lambda watcher, _: watcher.redo(),
    "trigger": lambda watcher, _: watcher.trigger(),
}


class Bridge(ExitStack):
    """Connected from enter to exit, as far as the broker allows; it never holds up a watcher."""

    def __init__(self, runner: Runner, settings: MqttSettings) -> None:
        super().__init__()
        self._watchers = runner.watchers
        self._settings = settings
        stores = [watcher.box.store for watcher in self._watchers.values()]
        device = settings.device or device_id(stores)
        self.topics = Topics(settings.prefix, settings.discovery_prefix, device)

    def __enter__(self) -> Self:
        topics, settings, thread = self.topics, self._settings, LoopThread("teachbox-mqtt")
        subscriptions = {
            # A command that its sender retains is marked so even when it arrives at once, as it
            # does when a bridge between two brokers replays it.
            topics.of("+", "+"): SubscribeOptions(noLocal=True, retainAsPublished=True),
            topics.config("+", "+"): SubscribeOptions(),
            topics.home_assistant_status: SubscribeOptions(
                retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
            ),
        }
        self._connection = Connection(settings, thread, topics.status, subscriptions, self._receive)
        with ExitStack() as stack:
            for watcher in self._watchers.values():
                publisher = Publisher(watcher, thread, self._connection, topics, settings)
                thread.post(publisher.start)  # first, so that all else finds the topics known
                stack.callback(watcher.subscribe(publisher.on_event))
            stack.enter_context(self._connection)
            stack.enter_context(thread)
            self.push(stack.pop_all())
        return self

    def _receive(self, message: MQTTMessage) -> None:
        *_, name, leaf = message.topic.split("/")
        stored = message.retain and message.payload
        if message.topic == self.topics.home_assistant_status:
            if message.payload == b"online":
                self._connection.resend()
        elif leaf in _COMMANDS:
            if message.retain:
                log.warning("The command on %s is ignored, because it is retained.", message.topic)
            elif watcher := self._watchers.get(name):
                with watcher.reporting_faults():
                    _COMMANDS[leaf](watcher, bytes(message.payload))
        elif leaf in _RETAINED and stored and message.topic not in self._connection.retained:
            self._connection.clear_retained(message.topic)  # its class or watcher is gone
