"""A camera that is shown pictures, and mock pins to press and watch."""

import time
import tomllib
from contextlib import ExitStack, contextmanager
from itertools import accumulate, count, pairwise
from types import SimpleNamespace

import msgspec
import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

import teachbox
from teachbox.controls.settings import ControlSettings
from teachbox.errors import SourceError
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.sources.reconnecting import LiveSource
from tests.drawn import views
from tools.kit.waiting import eventually, wait_for_frames

THINGS = ("mug", "apple", "key")


@pytest.fixture
def things():
    return {name: views(name) for name in THINGS}


@pytest.fixture
def board(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    return Board(Device.pin_factory)


class Board:
    def __init__(self, factory):
        self.pin = factory.pin

    def press(self, number, seconds=0.1):
        self.pin(number).drive_low()
        time.sleep(seconds)
        self.release(number)

    def release(self, number):
        self.pin(number).drive_high()
        time.sleep(0.1)

    def teach(self, number, watcher):
        """Hold a button for a few frames, and return the label once its take is stored."""
        before = sum(watcher.classes.values())
        self.pin(number).drive_low()
        label = eventually(lambda: watcher.teaching)
        wait_for_frames(watcher)
        self.release(number)
        eventually(lambda: sum(watcher.classes.values()) > before)
        return label

    def undo(self, number, led):
        """Hold until the LED says that letting go will undo."""
        eventually(lambda: not self.pin(led).state)
        self.pin(number).drive_low()
        time.sleep(1)
        eventually(lambda: self.pin(led).state)
        self.release(number)

    def pulses(self, number):
        """The start and length of each finished pulse since the states were cleared."""
        states = list(self.pin(number).states)
        times = accumulate(state.timestamp for state in states)
        return [
            (start, following.timestamp)
            for start, (state, following) in zip(times, pairwise(states), strict=False)
            if state.state
        ]


class Camera:
    """Shows its pictures in turn; with none, it is unplugged."""

    def __init__(self, pictures):
        self.pictures = pictures

    def source(self):
        return LiveSource("the camera", self._captures, timeout=30, fps=20)

    def _captures(self):
        for number in count():
            if not (pictures := self.pictures):
                raise SourceError("The camera is unplugged.")
            yield pictures[number % len(pictures)]
            time.sleep(0.05)


def controls(text):
    return msgspec.convert(tomllib.loads(text), ControlSettings)


@contextmanager
def running(camera, attach, store="store", name="desk", **options):
    """One watcher on the camera, with what `attach(runner, watcher)` gives entered first."""
    with ExitStack() as stack:
        box = stack.enter_context(teachbox.open(store))
        watcher, received = Watcher(name, box, **options), []
        watcher.subscribe(received.append)
        runner = Runner([SourceLoop(camera.source(), [watcher])])
        attached = stack.enter_context(attach(runner, watcher))
        stack.enter_context(runner).start()
        wait_for_frames(watcher, 1)
        yield SimpleNamespace(
            box=box,
            watcher=watcher,
            attached=attached,
            received=lambda kind: [event for event in received if isinstance(event, kind)],
        )


def teach_all(things, store="store", names=THINGS):
    with teachbox.open(store) as box:
        for name in names:
            box.teach(name, things[name])
