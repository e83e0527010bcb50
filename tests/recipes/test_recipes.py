"""Each recipe's file, through `run`'s assembly. Only its devices, folder and broker are swapped."""

import time
from collections import deque
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
import requests
from msgspec.structs import replace

from teachbox.config import load_config
from teachbox.core.arrays import SAMPLE_RATE
from teachbox.media.images import load_picture
from teachbox.media.sound import read_sound
from teachbox.service import assembly
from teachbox.sources.reconnecting import LiveSource
from teachbox.store import Store
from teachbox.store.history import reading
from tests.controls.rig import Camera
from tests.inspection.parts import good, part
from tools.kit.http_camera import HttpCamera
from tools.kit.waiting import eventually, wait_for_frames

RECIPES = Path(__file__).parents[2] / "firmware_config" / "recipes"
BLOCK = SAMPLE_RATE // 10


class Microphone:
    """Hears what it is played in real time, and otherwise a quiet room."""

    def __init__(self):
        self.blocks = deque()

    def play(self, sound):
        self.blocks.extend(sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK))

    def source(self):
        return LiveSource("the microphone", self._captures, timeout=30, backlog=300)

    def _captures(self):
        room = np.random.default_rng(0)
        while True:
            time.sleep(BLOCK / SAMPLE_RATE)
            hiss = room.normal(0, 1e-4, BLOCK).astype(np.float32)
            yield hiss + self.blocks.popleft() if self.blocks else hiss


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    @contextmanager
    def run(name, broker=None, **devices):
        # Popped, since each may be opened only once.
        monkeypatch.setattr(
            assembly, "open_source", lambda _, kind, *__: devices.pop(kind).source()
        )
        config = load_config(RECIPES / f"{name}.toml")
        config = replace(
            config,
            data=str(tmp_path / "data"),
            web=replace(config.web, enabled=False),
            mqtt=config.mqtt and broker.settings(device=config.mqtt.device),
        )
        with ExitStack() as stack:
            runner = assembly.assemble(config, stack, patient=False)
            runner.start()
            for watcher in runner.watchers.values():
                wait_for_frames(watcher, 1)
            yield runner.watchers

    return run


@pytest.fixture
def hands(photos):
    folder = photos / "rock-paper-scissors"
    return {
        name: [load_picture(path) for path in sorted((folder / name).iterdir())[:4]]
        for name in ("rock", "paper", "scissors")
    }


def test_front_door(recipe, broker, hands, shared):
    def view(door, doorstep):
        return [np.hstack([hands[door][0], hands[doorstep][0]])]

    def teach(watcher, label):
        button = seen.entities("button")[f"teachbox {watcher}", f"Teach {label}"]
        seen.publish(button["command_topic"], button["payload_press"])

    def wait_until_on(watcher, label):
        sensor = seen.entities("binary_sensor")[f"teachbox {watcher}", label]
        assert seen.wait(sensor["state_topic"], label=label)["id"] in sensor["value_template"]

    clip = min((shared / "data" / "sounds" / "esc10" / "rooster").iterdir())
    ring = np.concatenate(list(read_sound(clip)))[: 2 * SAMPLE_RATE]
    camera, microphone, seen = Camera(view("rock", "rock")), Microphone(), broker.observe()
    with recipe("front-door", broker, picture=camera, sound=microphone) as watchers:
        seen.wait("teachbox/porch/status", "online")
        for scene, labels in [
            (("rock", "rock"), {"door": "closed", "doorstep": "empty"}),
            (("paper", "scissors"), {"door": "open", "doorstep": "parcel"}),
        ]:
            camera.pictures = view(*scene)
            wait_for_frames(watchers["door"])
            for watcher, label in labels.items():
                teach(watcher, label)
            for watcher, label in labels.items():
                eventually(lambda w=watcher, name=label: watchers[w].classes[name])
        camera.pictures = view("rock", "scissors")
        wait_until_on("door", "closed")
        wait_until_on("doorstep", "parcel")
        camera.pictures = view("paper", "rock")
        wait_until_on("door", "open")
        seen.wait("teachbox/porch/doorstep/state", label=None)

        teach("doorbell", "ring")
        eventually(lambda: watchers["doorbell"].teaching)
        microphone.play(ring)
        eventually(lambda: watchers["doorbell"].classes["ring"] and not microphone.blocks)
        wait_for_frames(watchers["doorbell"], 20)
        seen.messages.clear()
        microphone.play(ring)
        seen.wait("teachbox/porch/doorbell/event", event_type="recognised", label="ring")


def test_parcel_alert(ntfy, hands, tmp_path):
    empty, parcel = hands["rock"][0], hands["paper"][0]
    with closing(HttpCamera([empty])) as camera, ExitStack() as stack:
        config = load_config(RECIPES / "parcel-alert.toml")
        [own], [hook] = config.watchers, config.webhooks
        config = replace(
            config,
            data=str(tmp_path / "data"),
            web=replace(config.web, enabled=False),
            watchers=(replace(own, source=camera.url),),
            webhooks=(replace(hook, url=ntfy.url),),
        )
        runner = assembly.assemble(config, stack, patient=False)
        runner.start()
        watcher = runner.watchers["doorstep"]
        wait_for_frames(watcher, 1)
        watcher.hold("empty", 0.3).saved.result()
        camera.show([parcel])
        wait_for_frames(watcher)
        watcher.hold("parcel", 0.3).saved.result()
        [message] = eventually(ntfy.messages)
    assert (message["title"], message["message"][:8]) == ("teachbox doorstep", "parcel (")
    picture = requests.get(message["attachment"]["url"], timeout=30).content
    assert np.abs(load_picture(picture) - parcel.astype(int)).mean() < 8
    with Store(config.store_of(own)) as store:
        assert reading.media(store, int(message["attachment"]["name"][:16], 16)).frame == picture


def test_sorting_belt(recipe, board, photos):
    parts = {
        label: [load_picture(path) for path in sorted((photos / "rubbish" / kind).iterdir())[:3]]
        for label, kind in {"glass": "glass", "metal": "metal", "other": "cardboard"}.items()
    }
    camera = Camera(parts["other"])
    with recipe("sorting-belt", picture=camera) as watchers:
        belt = watchers["belt"]
        for label, pictures in parts.items():
            belt.box.teach(label, pictures)
        for gate in 5, 6:
            board.pin(gate).clear_states()
        for label in "other", "glass", "metal":
            camera.pictures = parts[label][:1]
            eventually(lambda label=label: belt.label == label)
            board.press(25, 0.02)
            wait_for_frames(belt)
        eventually(lambda: all(len(board.pin(gate).states) >= 3 for gate in (5, 6)))
    for gate in 5, 6:
        assert [state.state for state in board.pin(gate).states] == [True, False, True]


def test_reject_gate(recipe, board, broker):
    camera, seen = Camera([part(50, None)]), broker.observe()
    with recipe("reject-gate", broker, picture=camera) as watchers:
        gate = watchers["gate"]
        gate.box.teach("empty", good(None, 2))
        gate.box.teach("washer", good())
        board.pin(5).clear_states()
        for cracked in False, True:
            camera.pictures = [part(50, cracked=cracked)]
            eventually(lambda cracked=cracked: gate.faulty if cracked else gate.label)
            board.press(25, 0.02)
            wait_for_frames(gate)
        assert seen.wait("teachbox/line/gate/event", event_type="faulty")["flaw"] >= 1
        sensor = seen.entities("binary_sensor")["teachbox gate", "Faulty"]
        seen.wait(sensor["state_topic"], faulty="washer", label=None)
        eventually(lambda: len(board.pin(5).states) >= 3)
    assert [state.state for state in board.pin(5).states] == [True, False, True]


def test_classroom(recipe, board, hands):
    def lit():
        return [led for led in (6, 26, 24) if board.pin(led).state]

    wiring = {"rock": (5, 6), "paper": (13, 26), "scissors": (23, 24)}
    camera = Camera(hands["rock"])
    with recipe("classroom", picture=camera) as watchers:
        for name, (button, _) in wiring.items():
            camera.pictures = hands[name]
            wait_for_frames(watchers["default"])
            board.teach(button, watchers["default"])
    with recipe("classroom", picture=camera) as watchers:
        for name, (_, led) in wiring.items():
            camera.pictures = hands[name]
            eventually(lambda led=led: lit() == [led])
        board.undo(27, led=6)
        eventually(lambda: len(watchers["default"].classes) == 2)
