"""Stands in for sounddevice, with the microphones of usb.json in the working directory.

Each gives 32 bits at 48 kHz in the left of two channels, and is listed only when PortAudio starts.
"""

import json
import struct
import time
from pathlib import Path
from types import SimpleNamespace


class PortAudioError(Exception):
    pass


def _plugged_in():
    devices = json.loads(Path("usb.json").read_text())
    return {name: device for name, device in devices.items() if device["state"] != "gone"}


_LISTED = list(_plugged_in().items())
default = SimpleNamespace(device=[-1, -1])


def query_devices():
    offers = {"max_input_channels": 2, "default_samplerate": 48_000.0}
    return [{"name": "HDMI", "index": 0, "max_input_channels": 0}] + [
        {"name": f"{name}: Audio (hw:{device['card']},0)", "index": index, **offers}
        for index, (name, device) in enumerate(_LISTED, 1)
    ]


class RawInputStream:
    def __init__(self, *, device, samplerate, channels, dtype, latency):
        if (samplerate, channels) != (48_000, 2) or not device:
            raise PortAudioError("Error opening RawInputStream: Invalid device", -9996)
        self._name, _ = _LISTED[device - 1]
        dithered = struct.pack("hh", 2**13, 1)
        self._sample = struct.pack("ii", 2**29, 0) if dtype == "int32" else dithered

    def start(self):
        pass

    @property
    def _state(self):
        if self._name not in (devices := _plugged_in()):
            raise PortAudioError("Unanticipated host error", -9999)
        return devices[self._name]["state"]

    @property
    def read_available(self):
        if self._state == "hung":
            time.sleep(600)
        return 0 if self._state == "dead" else 2880

    def read(self, count):
        return self._sample * count, self._state == "overflowing"
