"""Pictures whose colour order, rotation and age can be read back after any codec."""

import itertools
import time

import av
import numpy as np

from teachbox.sources.base import Frame, MissingFrame

RED, GREEN, BLUE, WHITE = (220, 30, 30), (30, 220, 30), (30, 30, 220), (240, 240, 240)
UPRIGHT = [RED, GREEN, BLUE, WHITE]  # clockwise from the top left


def quarters(width=160, height=120):
    picture = np.empty((height, width, 3), np.uint8)
    x, y = width // 2, height // 2
    picture[:y, :x], picture[:y, x:], picture[y:, x:], picture[y:, :x] = UPRIGHT
    return picture


def assert_quarters(picture, turned=0, within=12):
    height, width, _ = picture.shape
    places = (1, 1), (1, 3), (3, 3), (3, 1)
    found = [picture[y * height // 4, x * width // 4] for y, x in places]
    np.testing.assert_allclose(found, np.roll(UPRIGHT, turned // 90, axis=0), atol=within)


def write_video(path, pictures, *, codec="libx264", options=None, rotation=0, **colour):
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, rate=10, options=options)
        stream.height, stream.width, _ = pictures[0].shape
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for name, value in colour.items():
            setattr(stream.codec_context, name, value)
        conversion = {f"dst_{name}": value for name, value in colour.items()}
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(picture).reformat(
                format=stream.pix_fmt, **conversion
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def until(arrivals, kind, seconds=60):
    """The next Frame, or the next Gap."""
    deadline = time.monotonic() + seconds
    for arrival in arrivals:
        if isinstance(arrival, kind):
            return arrival
        assert time.monotonic() < deadline, f"no {kind.__name__} came, only {arrival}"
    raise AssertionError("the source ended")


def frames(arrivals, count):
    return [until(arrivals, Frame) for _ in range(count)]


def reasons(arrivals, count):
    return [
        gap.reason for gap in itertools.islice(arrivals, count) if isinstance(gap, MissingFrame)
    ]
