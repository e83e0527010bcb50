"""Stands in for picamera2, with the habits that catch its users out."""

import os
import time
from types import SimpleNamespace

import numpy as np

from teachbox.core.region import Region
from teachbox.media.images import crop_and_resize
from tools.kit.colour_card import quarters

# Each mode's size, top rate, and the part of the sensor that it sees.
MODULE_2 = [
    ((640, 480), 206, (1000, 752, 1280, 960)),
    ((1640, 1232), 41, (0, 0, 3280, 2464)),
    ((1920, 1080), 47, (680, 692, 1920, 1080)),
    ((3280, 2464), 21, (0, 0, 3280, 2464)),
]
MODULE_3 = [
    ((1536, 864), 120, (768, 432, 3072, 1728)),
    ((2304, 1296), 56, (0, 0, 4608, 2592)),
    ((4608, 2592), 14, (0, 0, 4608, 2592)),
]
BYTE_ORDER = {"RGB888": [2, 1, 0], "BGR888": [0, 1, 2], "XBGR8888": [0, 1, 2, 0]}
BORDER = (250, 250, 0)  # seen only in the full field of view
METADATA = {"ExposureTime": 9000, "AnalogueGain": 2.5, "ColourGains": (1.8, 1.5), "Lux": 300}


class Allocator:
    def allocate(self, size):
        pass


class DmaAllocator(Allocator):
    most = 0

    def allocate(self, size):
        self.most = max(self.most, size)


class Board:
    """Put it in sys.modules as picamera2."""

    def __init__(self, modes):
        self.modes = modes
        self.allocators = SimpleNamespace(Allocator=Allocator)
        self.connected = True
        self.opened = []
        self.listed = [{"Id": "/base/soc/i2c0mux/i2c@1/imx@10"}, {"Id": "/base/scb/usb@0,0-1"}]
        self.Picamera2 = type("Picamera2", (Camera,), {"board": self})


class Camera:
    board: Board

    @classmethod
    def global_camera_info(cls):
        return cls.board.listed

    def __init__(self, camera_num=0):
        reading, self.notifyme_w = os.pipe()
        self.notifymeread = os.fdopen(reading, "rb")
        self.is_open = False
        if any(camera.is_open for camera in self.board.opened):
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self.board.opened.append(self)
        self.is_open, self.started, self.job_waiting, self.scans = True, False, False, 0
        self.controls = {}
        self.allocator = DmaAllocator()
        self._modes = [
            {"size": size, "fps": fps, "crop_limits": crop, "bit_depth": 10}
            for size, fps, crop in self.board.modes
        ]
        self.camera_controls = {"FrameRate", "ScalerCrop", "AwbEnable", *METADATA} - {"Lux"}
        if self.board.modes is MODULE_3:
            self.camera_controls |= {"AfMode", "LensPosition"}

    @property
    def sensor_modes(self):
        for mode in self._modes:
            self._allocate_raw(mode)
        return self._modes

    def _allocate_raw(self, mode):
        self.allocator.allocate(4 * mode["size"][0] * mode["size"][1] * 10 // 8)

    def create_preview_configuration(self, main, raw=(), sensor=None, controls=None):
        main = {"format": "XBGR8888", **main}
        return {"main": main, "raw": raw, "sensor": sensor, "controls": controls}

    def configure(self, config):
        self.main = config["main"]
        assert not any(side % 2 for side in self.main["size"])
        wanted = (config["sensor"] or {}).get("output_size", self.main["size"])
        self.mode = next(mode for mode in self._modes if mode["size"] >= wanted)
        self.allocator.allocate(4 * 3 * self.main["size"][0] * self.main["size"][1])
        if config["raw"] is not None:
            self._allocate_raw(self.mode)
        self.set_controls(config["controls"] or {})

    def set_controls(self, controls):
        if unknown := controls.keys() - self.camera_controls:
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self.started = True

    def autofocus_cycle(self, wait=None):
        self.set_controls({"AfMode": 1})
        self._next_frame(wait)
        self.scans += 1

    def capture_metadata(self, wait=None):
        self._next_frame(wait)
        return dict(METADATA)

    def capture_array(self, name="main", wait=None):
        self._next_frame(wait)
        width, height = self.main["size"]
        pixels = crop_and_resize(_scene(), self._view(), (width, height))[
            ..., BYTE_ORDER[self.main["format"]]
        ]
        rows = np.zeros((height, -(-pixels[0].size // 64) * 64), np.uint8)
        rows[:, : pixels[0].size] = pixels.reshape(height, -1)
        return rows[:, : pixels[0].size].reshape(pixels.shape)

    def cancel_all_and_flush(self):
        self.job_waiting = False

    def close(self):
        assert not self.job_waiting, "the real one would wait here for ever"
        if self.is_open:
            self.notifymeread.close()
            os.close(self.notifyme_w)
        self.is_open = False

    def _next_frame(self, wait):
        assert self.started
        time.sleep(0.005)
        if not self.board.connected:
            assert isinstance(wait, float), "the real one would wait here for ever"
            self.job_waiting = True
            time.sleep(wait)
            raise TimeoutError

    def _view(self):
        left, top, width, height = self.mode["crop_limits"]
        if self.main.get("preserve_ar", True):
            shape = self.main["size"][0] / self.main["size"][1]
            narrowed, lowered = min(width, height * shape), min(height, width / shape)
            left, top = left + (width - narrowed) / 2, top + (height - lowered) / 2
            width, height = narrowed, lowered
        across, down = self._modes[-1]["size"]
        return Region(left / across, top / down, width / across, height / down)


def _scene():
    scene = np.full((124, 164, 3), BORDER, np.uint8)
    scene[2:-2, 2:-2] = quarters()
    return scene
