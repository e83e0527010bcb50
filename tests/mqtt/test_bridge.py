import re
import shutil
import signal
import time

import pytest

import teachbox
from teachbox.live import events
from teachbox.mqtt import discovery, ids, publisher
from teachbox.mqtt.bridge import Bridge
from teachbox.sync.state import SyncState
from tests.controls.rig import THINGS, Camera, running, teach_all
from tools.kit.waiting import eventually, wait_for_frames

STATUS = "teachbox/pi/status"
STATE, AVAILABILITY, EVENT, SYNC, TEACH, UNDO, TRIGGER = (
    f"teachbox/pi/desk/{leaf}"
    for leaf in ("state", "availability", "event", "sync", "teach", "undo", "trigger")
)


def bridged(camera, settings, **options):
    return running(camera, lambda runner, _: Bridge(runner, settings), **options)


@pytest.fixture
def camera(things):
    teach_all(things)
    return Camera(things["mug"][:1])


@pytest.fixture
def settings(broker):
    return broker.settings(device="pi")


def sensors(observer):
    return {name: config for (_, name), config in observer.entities("binary_sensor").items()}


def reported(observer, event_type):
    return [event for event in observer.all(EVENT) if event["event_type"] == event_type]


def test_label_events_and_availability(broker, settings, camera, things):
    seen = broker.observe()
    with bridged(camera, settings):
        seen.wait(STATUS, "online")
        assert 0.3 < seen.wait(STATE, label="mug")["confidence"] <= 1
        seen.wait(AVAILABILITY, "online")
        camera.pictures = things["apple"][:1]
        seen.wait(EVENT, event_type="recognised", label="apple")
        camera.pictures = []
        seen.wait(AVAILABILITY, "offline")
        seen.wait(STATE, label=None, confidence=None, id=None)
        camera.pictures = things["mug"][:1]
        seen.wait(AVAILABILITY, "online")
    seen.wait(STATUS, "offline")
    late = broker.observe()
    late.wait(STATUS, "offline")
    assert late.all(EVENT) == []


def test_confidence_is_sent_only_when_it_has_moved(broker, settings, camera, monkeypatch):
    monkeypatch.setattr(publisher, "_CONFIDENCE_SECONDS", 0.05)
    confidence = [0.8]
    monkeypatch.setattr(events.Reading, "confidence", property(lambda _: confidence[0]))
    seen = broker.observe()
    with bridged(camera, settings) as run:
        seen.wait(STATUS, "online")
        seen.wait(STATE, label="mug", confidence=0.8)
        for confidence[0] in 0.78, 0.83, 0.6:
            wait_for_frames(run.watcher)
        seen.wait(STATE, confidence=0.6)
    assert [state["confidence"] for state in seen.all(STATE) if state["label"]] == [0.8, 0.6]


def test_teach_trigger_and_undo(broker, settings, things):
    seen = broker.observe()
    with bridged(Camera(things["mug"]), settings) as run:
        run.watcher.take_seconds = 0.3
        seen.wait(STATUS, "online")
        seen.publish(TEACH, "Faust ✊\n")
        seen.wait(STATE, label="Faust ✊")
        [taught] = eventually(lambda: reported(seen, "taught"))
        assert run.box.classes() == {taught["label"]: taught["examples"]}
        seen.publish(TRIGGER)
        seen.wait(EVENT, event_type="verdict", label="Faust ✊")
        seen.publish(UNDO)
        eventually(lambda: reported(seen, "undone") and not sensors(seen))
        assert run.box.classes() == {}

        seen.messages.clear()
        for topic, payload in (TEACH, ""), (TEACH, "x" * 999), (TEACH, "a\0b"), (UNDO, ""):
            seen.publish(topic, payload)
        eventually(lambda: len(reported(seen, "fault")) == 4)
        seen.publish("teachbox/pi/nobody/undo")
        seen.publish(TEACH, b"\xff")
        seen.wait(EVENT, message="The label to teach is not UTF-8 text.")
        assert run.box.classes() == {}


def test_retained_commands_are_never_obeyed(broker, settings, camera, caplog):
    seen = broker.observe()
    for topic in TEACH, UNDO, TRIGGER:
        seen.publish(topic, "old", retain=True)
    with bridged(camera, settings) as run:
        seen.wait(STATUS, "online")
        seen.publish(UNDO, "as a bridge replays it", retain=True)
        seen.publish(UNDO, "", retain=True)  # which is how one is cleared
        eventually(lambda: caplog.text.count("because it is retained") == 5)
    assert not run.received(events.TakeBegan | events.Undid | events.Verdict)


def test_entities_follow_new_renamed_merged_and_forgotten_classes(broker, settings, camera, things):
    seen = broker.observe()
    with bridged(camera, settings, background=["key"]), teachbox.open("store") as other:
        seen.wait(STATUS, "online")
        before, mug_id = sensors(seen), seen.wait(STATE, label="mug")["id"]
        assert before.keys() == {"mug", "apple"}
        assert mug_id in before["mug"]["value_template"]
        seen.publish(TRIGGER)
        seen.wait(EVENT, event_type="verdict")  # so that no earlier event is still on its way
        seen.messages[:] = [message for message in seen.messages if message.topic != EVENT]

        other.rename("mug", "cup")
        seen.wait(STATE, label="cup", id=mug_id)
        # Home Assistant heeds the default id only for an entity that it has not seen before.
        renamed = {"name": "cup", "default_entity_id": "binary_sensor.teachbox_desk_cup"}
        assert sensors(seen)["cup"] == before["mug"] | renamed
        assert seen.entities("button")["teachbox desk", "Teach cup"]["payload_press"] == "cup"
        assert not reported(seen, "recognised")

        other.teach("mug", things["key"][:1])
        eventually(lambda: sensors(seen).keys() == {"cup", "apple", "mug"})
        assert sensors(seen)["mug"]["unique_id"] != before["mug"]["unique_id"]
        other.rename("mug", "apple")
        eventually(lambda: sensors(seen).keys() == {"cup", "apple"})
        assert sensors(seen)["apple"] == before["apple"]
        other.forget("apple")
        eventually(lambda: sensors(seen).keys() == {"cup"})
    with bridged(camera, settings):
        broker.observe().wait(STATE, label="cup", id=mug_id)


def test_what_went_while_it_was_off_is_cleared_at_the_start(broker, settings, camera):
    seen = broker.observe()
    seen.publish("homeassistant/sensor/other/thing/config", "not ours", retain=True)
    with bridged(camera, settings, name="old"):
        seen.wait(STATUS, "online")
    with teachbox.open("store") as box:
        box.forget("apple")
    with bridged(camera, settings):
        expected = {("teachbox desk", "mug"), ("teachbox desk", "key")}
        eventually(lambda: seen.entities("binary_sensor").keys() == expected)
        eventually(lambda: seen.last("teachbox/pi/old/state") == "")
    assert seen.last("homeassistant/sensor/other/thing/config") == "not ours"


def test_labels_stay_text(broker, settings, things):
    labels = ["None", "unknown", "a/+/#", "{{ 1 + 1 }}'\"", "雪"]
    teach_all(things, names=["mug"])
    seen = broker.observe()
    with bridged(Camera(things["mug"][:1]), settings, classes=labels[2:]) as run:
        old = "mug"
        for label in labels[:2]:
            run.box.rename(old, old := label)
            seen.wait(STATE, label=label, text=f'"{label}"')
        eventually(lambda: sensors(seen).keys() == set(labels[1:]))
    assert all(re.fullmatch(r"[\w/-]+", message.topic, re.A) for message in seen.messages)
    for config in sensors(seen).values():
        assert re.fullmatch(r"[\w/-]+", config["unique_id"], re.A)
        assert re.fullmatch(
            r"{{ 'ON' if value_json.id == '\w{8}' else 'OFF' }}", config["value_template"]
        )


def test_only_so_many_classes_get_entities(broker, settings, camera, things, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_CLASSES", 2)
    camera.pictures = things["key"][:1]
    seen = broker.observe()
    with bridged(camera, settings):
        seen.wait(STATUS, "online")
        seen.wait(STATE, label="key", id=None)
        assert list(sensors(seen)) == ["mug", "apple"]


def test_sync_state_without_a_message_for_each_round(broker, settings, camera):
    seen = broker.observe()
    with bridged(camera, settings) as run:
        seen.wait(STATUS, "online")
        assert ("teachbox desk", "Sync") not in seen.entities("sensor")
        for status in "syncing", "synced", "syncing", "synced", "syncing", "failed":
            run.watcher.report_sync(SyncState(status))
        seen.wait(SYNC, status="failed")
        statuses = [state["status"] for state in seen.all(SYNC)]
        assert statuses == ["off", "syncing", "synced", "failed"]
        assert seen.entities("sensor")["teachbox desk", "Sync"]["state_topic"] == SYNC


def test_home_assistant_is_told_again_when_it_starts(broker, settings, camera):
    seen = broker.observe()
    with bridged(camera, settings):
        seen.wait(STATUS, "online")
        seen.messages.clear()
        seen.publish("homeassistant/status", "online")
        eventually(lambda: sensors(seen).keys() == set(THINGS))


def test_all_comes_back_after_the_broker_restarts(broker, settings, camera, things, caplog):
    with bridged(camera, settings) as run:
        broker.observe().wait(STATUS, "online")
        broker.stop()
        eventually(lambda: "has gone" in caplog.text)
        camera.pictures = things["apple"][:1]
        run.box.rename("apple", "fruit")
        eventually(lambda: run.watcher.label == "fruit")
        broker.start()
        seen = broker.observe()
        seen.wait(STATUS, "online")
        seen.wait(STATE, label="fruit")
        eventually(lambda: sensors(seen).keys() == {"mug", "fruit", "key"})
        assert seen.all(EVENT) == []  # none is delivered late
        seen.publish(TRIGGER)
        seen.wait(EVENT, event_type="verdict", label="fruit")


def test_a_frozen_broker_holds_up_neither_the_loop_nor_the_exit(broker, settings, camera, things):
    with bridged(camera, settings) as run:
        broker.observe().wait(STATUS, "online")
        broker.process.send_signal(signal.SIGSTOP)
        for _ in range(40):  # more than the sockets' buffers hold
            run.watcher.report_fault("x" * 500_000)
        camera.pictures = things["apple"][:1]
        eventually(lambda: run.watcher.label == "apple")
        leaving = time.monotonic()
    assert time.monotonic() - leaving < 15  # paho alone would wait out two keepalives


def test_a_late_will_does_not_leave_it_offline(broker, settings, camera):
    seen = broker.observe()
    with bridged(camera, settings):
        seen.wait(STATUS, "online")
        seen.publish(STATUS, "offline", retain=True)
        eventually(lambda: seen.all(STATUS) == ["online", "offline", "online"])


def test_a_broken_connection_leaves_its_will(broker, settings, camera):
    seen = broker.observe()
    with bridged(camera, settings) as run:
        seen.wait(STATUS, "online")
        run.attached._connection._client.socket().shutdown(2)
        eventually(lambda: seen.all(STATUS) == ["online", "offline", "online"])


def test_tls_is_verified(broker, camera, caplog):
    seen, secure = broker.observe(), {"port": broker.tls_port, "device": "pi"}
    trusted = str(broker.certificate)
    for changes, complaint in [
        ({"tls": True}, "is not trusted (self"),
        ({"ca_file": trusted, "host": "localhost"}, "is not trusted (Hostname mismatch"),
        ({}, "hangs up without an answer"),
    ]:
        with bridged(camera, broker.settings(**secure, **changes)):
            eventually(lambda complaint=complaint: complaint in caplog.text)
    assert seen.messages == []
    with bridged(camera, broker.settings(**secure, ca_file=trusted)):
        seen.wait(STATE, label="mug")


def test_a_wrong_password_is_reported_once_and_never_shown(broker, camera, caplog):
    caplog.set_level("DEBUG")
    settings = broker.settings(password="hunter2")
    with bridged(camera, settings):
        eventually(lambda: "refuses the connection (Not authorized)" in caplog.text)
        time.sleep(1.5)  # for the next attempt
    assert caplog.text.count("The MQTT broker") == 1
    assert "hunter2" not in caplog.text + repr(settings)


@pytest.mark.parametrize("name", ["missing.pem", "config"])
def test_a_bad_ca_file_is_refused_at_the_start(broker, camera, name):
    settings = broker.settings(ca_file=str(broker.folder / name))
    with pytest.raises(teachbox.ConfigError, match=r"mqtt\.ca_file"), bridged(camera, settings):
        pass


def test_two_devices_share_a_broker(broker, camera, things):
    with bridged(camera, broker.settings()):
        pass
    shutil.copytree("store", "clone")
    seen = broker.observe()
    with (
        bridged(camera, broker.settings()) as one,
        bridged(Camera(things["apple"][:1]), broker.settings(), store="clone") as two,
    ):
        seen.wait(one.attached.topics.of("desk", "state"), label="mug")
        seen.wait(two.attached.topics.of("desk", "state"), label="apple")
        seen.wait(two.attached.topics.status, "online")
        seen.publish(two.attached.topics.of("desk", "undo"))
        eventually(lambda: len(two.box.classes()) == 2)
        assert len(one.box.classes()) == 3


def test_two_devices_given_one_name_are_reported(broker, settings, camera, caplog):
    with bridged(camera, settings):
        broker.observe().wait(STATUS, "online")
        with bridged(camera, settings, store="other"):
            eventually(lambda: "another teachbox of this name" in caplog.text)


def test_the_device_id_goes_with_the_hardware_and_not_the_watchers(tmp_path, monkeypatch):
    serial = tmp_path / "serial-number"
    monkeypatch.setattr(ids, "_SERIAL_NUMBER", serial)
    with teachbox.open("a", "vectors:4") as a, teachbox.open("b", "vectors:4") as b:
        serial.write_bytes(b"10000000aaaaaaaa\0")
        first = ids.device_id([a.store])
        assert ids.device_id([b.store, a.store]) == ids.device_id([b.store]) == first
        serial.write_bytes(b"10000000bbbbbbbb\0")
        assert ids.device_id([a.store, b.store]) != first


def test_it_starts_without_the_broker_and_joins_later(broker, settings, camera, caplog):
    broker.stop()
    with bridged(camera, settings) as run:
        eventually(lambda: run.watcher.label == "mug" and "can't be reached" in caplog.text)
        broker.start()
        broker.observe().wait(STATE, label="mug")


def test_turning_discovery_off_removes_the_entities(broker, settings, camera):
    seen = broker.observe()
    with bridged(camera, settings):
        eventually(lambda: sensors(seen))
    with bridged(camera, broker.settings(device="pi", discovery=False)):
        eventually(lambda: not sensors(seen))
        broker.observe().wait(STATE, label="mug")


def test_a_source_that_is_back_as_it_was_fires_nothing(broker, settings, camera, things):
    seen = broker.observe()
    with bridged(camera, settings):
        seen.wait(STATE, label="mug")
        camera.pictures = []
        seen.wait(AVAILABILITY, "offline")
        seen.wait(STATE, label=None)
        seen.messages.clear()
        camera.pictures = things["mug"][:1]
        seen.wait(AVAILABILITY, "online")
        assert [message.topic for message in seen.messages] == [STATE, AVAILABILITY]
        camera.pictures = things["apple"][:1]
        seen.wait(EVENT, label="apple")
    assert [event["label"] for event in reported(seen, "recognised")] == ["apple"]


def test_entity_ids_are_as_documented_whatever_the_area():
    labels = {"Küche offen!": "a1", "杯": "b2"}
    configs = discovery.configs(discovery.Topics("t", "h", "pi"), "Front-door", labels, [], False)
    entity_ids = [config["default_entity_id"] for config in configs.values()]
    assert len(set(entity_ids)) == len(configs)
    assert set(entity_ids) >= {
        "sensor.teachbox_front_door_label",
        "text.teachbox_front_door_teach",
        "button.teachbox_front_door_teach_kuche_offen",
        "binary_sensor.teachbox_front_door_kuche_offen",
        "binary_sensor.teachbox_front_door_class_b2",
    }
