"""A real Mosquitto on loopback, and a client that receives all that it carries."""

import getpass
import json
import socket
import subprocess
from contextlib import closing, suppress

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from teachbox.mqtt.settings import MqttSettings
from tests.needs import program
from tools.kit.ports import free_ports
from tools.kit.waiting import eventually

USER, PASSWORD = "box", "s3cret-pässword"


@pytest.fixture
def broker(tmp_path):
    with closing(Broker(tmp_path / "broker")) as started:
        yield started


class Broker:
    """It asks for a login, and forgets everything when it stops."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.certificate = folder, folder / "certificate.pem"
        self.port, self.tls_port = free_ports(2)
        self._clients = []
        self._run("mosquitto_passwd", "-b", "-c", "passwords", USER, PASSWORD)
        self._run(
            "openssl",
            *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-keyout", "key.pem", "-out", self.certificate, "-subj", "/CN=broker"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
        )
        (folder / "config").write_text(
            f"user {getpass.getuser()}\npassword_file passwords\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile certificate.pem\nkeyfile key.pem\n"
        )
        self.start()

    def _run(self, name, *arguments):
        subprocess.run(
            [program(name), *arguments], cwd=self.folder, check=True, capture_output=True
        )

    def start(self):
        self.process = subprocess.Popen(
            [program("mosquitto"), "-c", "config"], cwd=self.folder, stderr=subprocess.DEVNULL
        )
        eventually(self._listens)

    def _listens(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.tls_port)):
            return True

    def stop(self):
        for client in self._clients:
            client.disconnect()
            client.loop_stop()
        self._clients.clear()
        self.process.kill()
        self.process.wait()

    close = stop

    def settings(self, **changes):
        login = {"username": USER, "password": PASSWORD}
        return MqttSettings(**{"host": "127.0.0.1", "port": self.port, **login, **changes})

    def observe(self):
        observer = Observer(self.port)
        self._clients.append(observer.client)
        return observer


class Observer:
    def __init__(self, port):
        self.messages, subscribed = [], []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.username_pw_set(USER, PASSWORD)
        self.client.on_message = lambda _c, _u, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe("#")
        self.client.loop_start()
        eventually(lambda: subscribed)

    def publish(self, topic, payload="", retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def all(self, topic):
        return [_read(message) for message in list(self.messages) if message.topic == topic]

    def last(self, topic):
        return (self.all(topic) or [None])[-1]

    def wait(self, topic, payload=None, **fields):
        """Until the topic's last message is that text, or has those fields."""

        def matches():
            last = self.last(topic)
            return last == payload if payload else last and fields.items() <= last.items()

        eventually(matches)
        return self.last(topic)

    def entities(self, platform):
        """What Home Assistant would now hold, by device name and entity name."""
        latest = {message.topic: message for message in list(self.messages)}
        configs = [
            _read(message)
            for topic, message in latest.items()
            if topic.startswith(f"homeassistant/{platform}/") and message.payload
        ]
        return {(config["device"]["name"], config["name"]): config for config in configs}


def _read(message):
    text = message.payload.decode(errors="replace")
    return json.loads(text) if text.startswith("{") else text
