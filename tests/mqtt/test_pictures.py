"""Pictures in and out, counts, and the identity of a container."""

import shutil
import uuid
from pathlib import Path

import numpy as np

import teachbox
from teachbox.media.images import crop_and_resize, encode_jpeg, load_picture
from teachbox.mqtt.ids import device_id
from tests.controls.rig import teach_all
from tests.drawn import view
from tests.mqtt.broker import PASSWORD, USER
from tests.web.rig import configured
from tools.kit.waiting import eventually

SNAPSHOT = "frigate/porch/person/snapshot"
EVENT, IMAGE, COUNTS, AVAILABILITY = (
    f"teachbox/pi/desk/{leaf}" for leaf in ("event", "image", "counts", "availability")
)


def with_broker(broker, source, more=""):
    login = f"username = '{USER}'\npassword = '{PASSWORD}'\ndevice = 'pi'"
    return configured(f"[mqtt]\nhost = '127.0.0.1'\nport = {broker.port}\n{login}\n{more}", source)


def snapshot(thing, number=0):
    """Frigate's are small JPEGs."""
    return encode_jpeg(crop_and_resize(view(thing, number), teachbox.Region(), (360, 270)), 70)


def wait_until_subscribed(seen):
    def is_refused():
        seen.publish(SNAPSHOT, "no picture")
        return (seen.last(EVENT) or {}).get("event_type") == "fault"

    eventually(is_refused)


def verdicts(seen):
    return [event for event in seen.all(EVENT) if event["event_type"] == "verdict"]


def test_frigates_snapshots_give_one_verdict_each(broker, things):
    teach_all(things)
    seen, shown = broker.observe(), ["mug", "mug", "apple", "key", "key"] * 10
    seen.publish(SNAPSHOT, snapshot("key"), retain=True)  # from before teachbox ran
    with with_broker(broker, "mqtt:frigate/+/person/snapshot", "[history]") as device:
        wait_until_subscribed(seen)
        for thing in shown:
            seen.client.publish(SNAPSHOT, snapshot(thing), retain=True)
        eventually(lambda: len(verdicts(seen)) >= len(shown))
        assert [event["label"] for event in verdicts(seen)] == shown
        entries = device.ask("GET", "history?limit=100")["entries"][::-1]
        stamps = [(each["id"], each["time"], SNAPSHOT) for each in verdicts(seen)]
        assert [(each["id"], each["time"], each["path"]) for each in entries] == stamps
        assert seen.last(AVAILABILITY) == "online"
        assert not seen.all(IMAGE)
        assert not seen.entities("image")

        sensor = seen.entities("sensor")["teachbox desk", "mug count"]
        [mug] = [id_ for id_ in seen.last(COUNTS) if id_ in sensor["value_template"]]
        assert seen.last(sensor["state_topic"])[mug] == {"verdict": 20}
        assert "'verdict'" in sensor["value_template"]

        broker.stop()
        eventually(lambda: device.watcher.lost)
        broker.start()
        seen = broker.observe()
        wait_until_subscribed(seen)
        seen.publish(SNAPSHOT, snapshot("apple"), retain=True)
        seen.wait(EVENT, event_type="verdict", label="apple")
        assert seen.last(AVAILABILITY) == "online"


def test_the_image_is_the_whole_frame_and_a_purge_takes_it_back(broker, things):
    def images():
        return [each.payload for each in seen.messages if each.topic == IMAGE]

    teach_all(things)
    seen = broker.observe()
    with with_broker(broker, "push", "image = true") as device:
        seen.wait("teachbox/pi/status", "online")
        seen.wait(EVENT, id=device.push("mug")["id"])
        assert seen.entities("image")["teachbox desk", "Last event"]["image_topic"] == IMAGE
        assert np.abs(load_picture(images()[-1]) - view("mug").astype(int)).mean() < 8
        device.box.forget("mug")
        device.box.purge()
        eventually(lambda: images()[-1] == b"")


def test_a_containers_identity_is_that_of_its_volume(monkeypatch):
    def start(address):
        monkeypatch.setattr(uuid, "getnode", lambda: address)
        with teachbox.open("store") as box:
            return device_id([box.store])

    monkeypatch.setenv("TEACHBOX_CONTAINER", "1")
    first = start(1)
    assert start(2) == first
    shutil.rmtree(Path("store"))
    assert start(1) != first
