"""Real PortAudio on ALSA's file device, and a real RTSP server."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

import teachbox
from teachbox.demo import sounds
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.deferred import DeferredSource
from teachbox.sources.opening import open_source
from teachbox.sources.settings import SourceSettings
from tests.needs import lacking
from tests.sound.rooms import as_int16, at_48_khz, bare, room, save_wav
from tests.sources.servers import RtspCamera
from tools.kit.command import TEACHBOX
from tools.kit.http_camera import PASSWORD
from tools.kit.waiting import eventually, next_arrival

TEACH_THEN_LISTEN = """
import contextlib, json, teachbox
from teachbox.live.events import Changed
from teachbox.live.watcher import Watcher
from teachbox.sources.opening import open_source

takes = [(0.5, 4, "knock"), (4.5, 8, "whistle")]
with (
    teachbox.open("store", "whisper") as box,
    contextlib.closing(Watcher("mic", box)) as watcher,
    contextlib.closing(open_source("mic:testmic", "sound")) as source,
):
    labels, heard, hold = [], 0, None
    watcher.subscribe(lambda e: isinstance(e, Changed) and heard > 9 and labels.append(e.label))
    for frame in source:
        watcher.process(frame, live=True)
        heard += len(getattr(frame, "data", ())) / 16000
        if takes and not hold and heard > takes[0][0]:
            hold = watcher.hold(takes[0][2])
        if hold and heard > takes[0][1]:
            watcher.end_hold()
            hold.saved.result(60)  # the file plays faster than a room would, so wait for the writer
            hold, takes = None, takes[1:]
        if heard > 18:
            break
print(json.dumps([label for label in labels if label]))
"""


@pytest.fixture
def portaudio():
    try:
        import sounddevice
    except OSError:
        lacking("PortAudio is not installed")
    return sounddevice


def alsa_microphone(stream):
    """The environment in which `testmic` plays the stream, 48 kHz and mono."""
    if sys.platform != "linux":
        lacking("ALSA is only on Linux")
    (as_int16(at_48_khz(stream)).astype(np.int32) << 16).tofile("in.raw")
    Path(".asoundrc").write_text(
        f'pcm.raw {{ type file; slave.pcm {{ type null }}; file "/dev/null"; '
        f'infile "{Path("in.raw").absolute()}"; format "raw" }}\n'
        "pcm.testmic { type plug; slave { pcm raw; rate 48000; channels 1; format S32_LE } }\n"
    )
    return {**os.environ, "HOME": str(Path.cwd())}


def test_teaching_and_recognising_through_portaudio(portaudio, rng):
    played = {1.5: "knock", 5.5: "whistle", 10: "knock", 13: "whistle", 16: "knock"}
    stream = room(19, {start: bare(label, rng) for start, label in played.items()}, rng)
    with teachbox.open("other", "whisper") as box:  # a microphone won't wait for kernels to compile
        box.teach("knock", stream[: 4 * 16000])
        box.classify(stream[: 4 * 16000])
    command = [sys.executable, "-c", TEACH_THEN_LISTEN]
    result = subprocess.run(command, env=alsa_microphone(stream), capture_output=True, text=True)
    assert json.loads(result.stdout or "0") == ["knock", "whistle", "knock"], result.stderr


def test_a_wrong_name_lists_the_microphones(portaudio, demo_store):
    command = [*TEACHBOX, "run", "--no-web", "--store", demo_store, "--source", "nosuch"]
    environment = alsa_microphone(np.zeros(1000))
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "no file, folder or microphone nosuch" in result.stderr
    assert '"testmic"' in result.stderr


class Usb:
    """The microphones that `fake_portaudio` shows, and the state of each."""

    def __init__(self):
        self._devices = {}
        self.set("USB Mic", "working")

    def set(self, name, state, card=1):
        self._devices[name] = {"state": state, "card": card}
        Path("usb.new").write_text(json.dumps(self._devices))
        Path("usb.new").replace("usb.json")


@pytest.fixture
def usb(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "fake_portaudio"))
    return Usb()


def test_a_microphone_outlasts_overflow_death_a_hang_and_unplugging(usb):
    others = psutil.Process().children()
    with closing(open_source(None, "sound", SourceSettings(timeout=1))) as source:
        arrivals = iter(source)
        frame = next_arrival(arrivals, Frame, lambda frame: frame.continues)
        np.testing.assert_allclose(frame.data, np.full(960, 0.25), atol=1e-3)
        usb.set("USB Mic", "overflowing")
        next_arrival(arrivals, Frame, lambda frame: not frame.continues)
        for state, complaint in [("dead", "No sound"), ("hung", "No sound"), ("gone", "unplugged")]:
            usb.set("USB Mic", state)
            next_arrival(arrivals, MissingFrame, lambda lost, text=complaint: text in lost.reason)
            usb.set("USB Mic", "working", card=2)
            next_arrival(arrivals, Frame)
    eventually(lambda: set(psutil.Process().children()) <= set(others))


def test_a_microphone_that_comes_later_is_found(usb):
    usb.set("USB Mic", "gone")
    with closing(DeferredSource("mic", lambda: open_source(None, "sound"))) as source:
        arrivals = iter(source)
        assert "No microphone was found" in next(arrivals).reason
        usb.set("USB Mic", "working")
        next_arrival(arrivals, Frame)


def test_a_microphone_that_fails_leaves_no_gap_in_another(usb):
    usb.set("Door", "working", card=2)
    settings = SourceSettings(timeout=15)
    with (
        closing(open_source("mic:USB", "sound", settings)) as steady,
        closing(open_source("mic:Door", "sound", settings)) as failing,
        ThreadPoolExecutor(1) as pool,
    ):
        sound, troubled = iter(steady), iter(failing)
        next_arrival(sound, Frame)

        def fail_and_return():
            next_arrival(troubled, Frame)
            usb.set("Door", "gone")
            next_arrival(troubled, MissingFrame, lambda lost: "unplugged" in lost.reason)
            usb.set("Door", "working", card=3)
            next_arrival(troubled, Frame)

        returned = pool.submit(fail_and_return)
        while not returned.done():
            assert next(sound).continues
        returned.result()


def test_a_folder_goes_on_past_a_bad_file(rng):
    Path("clips").mkdir()
    Path("clips/1.wav").write_text("nothing")
    save_wav("clips/2.wav", sounds.example("clap", rng))
    missing, *frames = open_source("clips", "sound")
    assert "1.wav can't be read" in missing.reason
    assert [frame.continues for frame in frames] == [False] + [True] * (len(frames) - 1)
    assert frames[-1].time == 2.5


class RtspDoorbell(RtspCamera):
    """Sends G.711, as most cameras do, with a knock every three seconds."""

    def _publish(self):
        rng = np.random.default_rng(0)
        blocks = as_int16(room(3, {1: bare("knock", rng)}, rng)).reshape(-1, 1, 640)
        address, options = f"rtsp://{self.host}/door", {"rtsp_transport": "tcp"}
        while not self._closed.wait(0.2):
            with suppress(av.FFmpegError), av.open(address, "w", "rtsp", options) as output:
                stream = output.add_stream("pcm_alaw", 8000, layout="mono")
                for block in cycle(blocks):
                    if self._closed.wait(0.04):
                        return
                    frame = av.AudioFrame.from_ndarray(block, "s16", "mono")
                    frame.rate = 16_000
                    output.mux(stream.encode(frame))


def test_the_sound_of_an_rtsp_stream(box, tmp_path):
    with closing(RtspDoorbell(tmp_path)) as camera:
        changes = teachbox.watch(box, f"rtsp://admin:{PASSWORD}@{camera.host}/door")
        with closing(changes):
            assert next(change.label for change in changes if change.label) == "knock"
