import itertools
import queue
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from teachbox.errors import SourceError
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.reconnecting import LiveSource
from tests.sources.scenes import frames, reasons
from tools.kit.waiting import eventually, next_arrival


class Device:
    """Captures what the test sends: a number, None for a miss, or an error to fail with."""

    def __init__(self, *first):
        self.script = queue.Queue()
        self.opened = self.freed = 0
        for step in first:
            self.script.put(step)

    def send(self, *steps):
        for step in steps:
            self.script.put(step)
        self.script.join()

    def connect(self):
        self.opened += 1
        try:
            while True:
                step = self.script.get()
                try:
                    if isinstance(step, Exception):
                        raise step
                    yield np.array(step) if isinstance(step, int) else step
                finally:
                    self.script.task_done()
        finally:
            self.freed += 1


def started(device, **options):
    source = LiveSource("the device", device.connect, **{"timeout": 30, **options})
    arrivals = iter(source)
    assert not next_arrival(arrivals, Frame).continues
    return source, arrivals


def test_only_the_newest_capture_is_made_into_a_frame():
    device, made = Device(0), []
    source, arrivals = started(device)
    device.send(*[lambda n=n: made.append(n) or np.array(n) for n in range(1, 9)])
    frame = next(arrivals)
    assert (frame.data, frame.continues, made) == (8, True, [8])
    source.close()


def test_a_backlog_keeps_order_and_marks_each_break():
    device = Device(0)
    source, arrivals = started(device, backlog=3)
    device.send(1, None, 2, 3)
    assert [(f.data, f.continues) for f in frames(arrivals, 3)] == [
        (1, True),
        (2, False),
        (3, True),
    ]
    device.send(4, 5, 6, 7, 8)
    assert [(f.data, f.continues) for f in frames(arrivals, 2)] == [(7, False), (8, True)]
    source.close()


def test_a_failure_is_told_at_once_and_again_until_the_device_is_back():
    device = Device(0)
    source, arrivals = started(device)
    device.send(SourceError("Unplugged."))
    assert reasons(arrivals, 2) == ["Unplugged."] * 2
    device.send(RuntimeError("rtsp://me:secret@camera"))
    assert next(arrivals) == MissingFrame("the device failed with RuntimeError.")
    device.send(1)
    assert not next(arrivals).continues
    assert (device.opened, device.freed) == (3, 2)
    source.close()


def test_an_old_frame_is_never_passed_off_as_new():
    device = Device(0)
    source, arrivals = started(device, timeout=1)
    device.send(1)
    time.sleep(1.1)
    assert isinstance(next(arrivals), MissingFrame)
    device.send(2)  # held back since before the stall
    assert isinstance(next(arrivals), MissingFrame)
    source.close()


def test_the_rate_is_capped():
    def flood():
        for count in itertools.count():
            time.sleep(0.001)
            yield np.array(count)

    with closing(LiveSource("flood", flood, timeout=30, fps=20)) as source:
        began = time.monotonic()
        frames(iter(source), 11)
        assert time.monotonic() - began >= 0.5


@pytest.mark.parametrize("recovers", [True, False])
def test_a_hung_driver_is_left_behind_or_given_up(monkeypatch, recovers):
    monkeypatch.setattr("teachbox.sources.reconnecting._LAST_RETRY", 0.25)
    release, attempts = threading.Event(), itertools.count()

    def connect():
        if next(attempts) == 0:
            release.wait()
        while recovers:
            yield np.array(1)
            time.sleep(0.01)
        raise SourceError("Busy.")

    with closing(LiveSource("the device", connect, timeout=0.1)) as source:
        arrivals = iter(source)
        assert next(arrivals) == MissingFrame("Nothing usable is coming from the device.")
        if recovers:
            assert next_arrival(arrivals, Frame).data == 1
        else:
            with pytest.raises(SourceError, match="hangs"):
                next_arrival(arrivals, Frame)
    release.set()


def test_closing_from_another_thread_ends_the_iteration_and_frees_the_device():
    device = Device(0)
    source, arrivals = started(device)
    threading.Timer(0.05, source.close).start()
    assert list(arrivals) == []
    device.send(1)
    eventually(lambda: device.freed)
    source.close()
    assert device.opened == 1
