"""A belt in real time, and how soon an LED answers its button, on mock pins and real photos."""

import random
import statistics
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise

from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin

import teachbox
from teachbox.controls.lights import SAVED
from teachbox.controls.panel import Panel
from teachbox.controls.settings import ButtonSettings, ControlSettings, OutputSettings
from teachbox.live.events import TakeEnded, Verdict
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.media.images import load_picture
from teachbox.sources.reconnecting import LiveSource
from tools.kit.datasets import photo_set
from tools.kit.report import print_table
from tools.kit.waiting import wait_for_frames

ONE_THREAD = True

FPS, PARTS_A_SECOND, DELAY, PULSE = 30, 3, 0.8, 0.1
TRIGGER, BUTTON, LED, GATES = 25, 5, 6, (22, 23, 24)


class TimedPin(MockPin):
    def clear_states(self):
        super().clear_states()
        self.edges_at = {True: [], False: []}

    def _change_state(self, value):
        if changed := super()._change_state(value):
            self.edges_at[value].append(time.monotonic())
        return changed


class Bench:
    def __init__(self, box, picture):
        self.box, self.picture = box, picture
        self.pin = Device.pin_factory.pin
        self.events = []

    @contextmanager
    def running(self, settings):
        watcher = Watcher("bench", self.box)
        watcher.subscribe(lambda event: self.events.append((time.monotonic(), event)))
        source = LiveSource("photos", self._captures, timeout=3)
        with ExitStack() as stack:
            stack.enter_context(Panel(watcher, settings))
            stack.enter_context(Runner([SourceLoop(source, [watcher])])).start()
            wait_for_frames(watcher, FPS)
            self.events.clear()
            yield

    def _captures(self):
        while True:
            time.sleep(-time.monotonic() % (1 / FPS))
            yield self.picture

    def received(self, kind):
        return [(when, event) for when, event in self.events if isinstance(event, kind)]


def belt(bench, photos, count):
    """Returns the parts that were pulsed once, the spurious pulses, and delays in seconds."""
    gates = dict(zip(photos, GATES, strict=True))
    outputs = [OutputSettings(pin, name, delay=DELAY, pulse=PULSE) for name, pin in gates.items()]
    chance, parts = random.Random(0), []
    with bench.running(ControlSettings(trigger=TRIGGER, outputs=tuple(outputs))):
        start = time.monotonic()
        for number in range(count):
            time.sleep(max(start + number / PARTS_A_SECOND - time.monotonic(), 0))
            name = chance.choice(list(photos))
            bench.picture = chance.choice(photos[name])
            parts.append((name, time.monotonic()))
            bench.pin(TRIGGER).drive_low()
            time.sleep(0.05)
            bench.pin(TRIGGER).drive_high()
        time.sleep(DELAY + 3 * PULSE)
    rises = {name: bench.pin(pin).edges_at[True] for name, pin in gates.items()}
    own = [
        [rise - when - DELAY for rise in rises[name] if 0 <= rise - when - DELAY < PULSE]
        for name, when in parts
    ]
    once = [lateness[0] for lateness in own if len(lateness) == 1]
    delays = {
        "Trigger to verdict, 100 ms of it looking": [
            when - verdict.asked for when, verdict in bench.received(Verdict)
        ],
        "Gate, later than its delay": once,
    }
    return len(once), sum(map(len, rises.values())) - len(once), delays


def presses(bench, photos, count):
    (name, own), (_, other), *_ = photos.items()
    button, led = bench.pin(BUTTON), bench.pin(LED)
    blinks, confirmations, recognitions = [], [], []
    bench.picture = other[0]
    with bench.running(ControlSettings(buttons=(ButtonSettings(BUTTON, LED, name),))):
        for number in range(count):
            pressed = time.monotonic()
            button.drive_low()
            time.sleep(0.15)
            bench.picture = own[number % len(own)]
            time.sleep(0.65)
            released = time.monotonic()
            button.drive_high()
            while not bench.received(TakeEnded):
                time.sleep(0.05)
            bench.picture = other[0]
            time.sleep(2)
            lit = [
                (on, off)
                for on, off in pairwise(sorted(led.edges_at[True] + led.edges_at[False]))
                if on >= pressed and on in led.edges_at[True]
            ]
            blinks.append(lit[0][0] - pressed)
            # The confirmation is the one long flash, and may begin while a blink is lit.
            ends = max(lit, key=lambda flash: flash[1] - flash[0])[1]
            confirmations.append(ends - SAVED[0] - released)
            shown, bench.picture = time.monotonic(), own[0]
            time.sleep(0.8)
            recognitions.append(led.edges_at[True][-1] - shown)
            bench.picture = other[0]
            time.sleep(0.8)
            bench.events.clear()
    return {
        "Press to LED, 20 ms of it debouncing": blinks,
        "Release to LED confirming the take on disk": confirmations,
        "Thing shown to LED lit": recognitions,
    }


def add_arguments(parser):
    parser.add_argument("--parts", type=int, default=200)
    parser.add_argument("--presses", type=int, default=20, choices=range(1, 31), metavar="1-30")


def run(arguments, targets):
    paths = photo_set(arguments.data, "rock-paper-scissors")
    # The parts are the taught photos, so that a miss is the wiring's and not the model's.
    photos = {name: list(map(load_picture, files[:20])) for name, files in paths.items()}
    Device.pin_factory = MockFactory(pin_class=TimedPin)
    with teachbox.open(arguments.scratch) as box:
        for name, pictures in photos.items():
            box.teach(name, pictures)
        box.refit()
        bench = Bench(box, pictures[0])
        once, spurious, delays = belt(bench, photos, arguments.parts)
        delays |= presses(bench, photos, arguments.presses)
    print_table(
        [f"Milliseconds, at {FPS} frames a second", "Median", "Worst"],
        [(what, 1e3 * statistics.median(each), 1e3 * max(each)) for what, each in delays.items()],
    )
    targets.at_least(f"Parts pulsed once, at {PARTS_A_SECOND} a second", once, arguments.parts)
    targets.at_most("Other pulses", spurious, 0)
