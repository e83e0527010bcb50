"""A fixed camera's H.264, with a sensor's noise and someone who walks in."""

from fractions import Fraction

import av
import numpy as np

# As libx264's options, with bit rates for 1080p. Cameras seldom use B-frames.
ENCODERS = {
    "constant quality": {"crf": "23", "tune": "zerolatency"},
    "constant rate": {"b": 4e6, "maxrate": 4e6, "bufsize": 4e6, "tune": "zerolatency"},
    "average rate": {"b": 2e6, "tune": "zerolatency"},
    "B-frames": {"crf": "23"},
}
_CROSSING_SECONDS = 6


def with_walker(scene, seconds):
    """That long after a figure, a third of the picture high, has begun to come in at the left."""
    height, width, _ = scene.shape
    clothes = np.random.default_rng(0).integers(0, 256, (12, 4, 3), np.uint8)
    figure = clothes.repeat(height // 36, axis=0).repeat(width // 60, axis=1)
    front = min(int(seconds * width / _CROSSING_SECONDS), width)
    if not (shown := min(front, figure.shape[1])):
        return scene
    picture = scene.copy()
    picture[height // 2 :][: len(figure), front - shown : front] = figure[:, -shown:]
    return picture


def encode(pictures, encoder, *, fps=25, noise=2):
    """The packets, with a key frame every two seconds. `noise` is a deviation, of 255."""
    rng, codec, last = np.random.default_rng(0), av.CodecContext.create("libx264", "w"), None
    for number, picture in enumerate(pictures):
        if picture is not last:
            last, clean = picture, av.VideoFrame.from_ndarray(picture).to_ndarray(format="yuv420p")
        if not number:
            codec.height, codec.width, _ = picture.shape
            codec.pix_fmt, codec.framerate, codec.time_base = "yuv420p", fps, Fraction(1, fps)
            options = {"preset": "veryfast", "g": str(2 * fps), "sc_threshold": "0"}
            share = codec.width * codec.height / (1920 * 1080)
            for key, value in ENCODERS[encoder].items():
                options[key] = value if isinstance(value, str) else str(round(share * value))
            codec.options = options
            grain = np.rint(rng.normal(0, noise, 2 * clean.size)).astype(np.int16)
        own = grain[rng.integers(clean.size) :][: clean.size].reshape(clean.shape)
        frame = av.VideoFrame.from_ndarray((clean + own).clip(0, 255).astype(np.uint8), "yuv420p")
        frame.pts = number
        yield from codec.encode(frame)
    yield from codec.encode(None)
