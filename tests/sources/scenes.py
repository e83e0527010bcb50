"""Writing videos, and reading what a source gives."""

import itertools

import av

from teachbox.sources.base import Frame, MissingFrame
from tools.kit.waiting import next_arrival


def write_video(path, pictures, *, codec="libx264", options=None, rotation=0, **colour):
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream(codec, rate=10, options=options)
        stream.cctx.height, stream.cctx.width, _ = pictures[0].shape
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for name, value in colour.items():
            setattr(stream.cctx, name, value)
        conversion = {f"dst_{name}": value for name, value in colour.items()}
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(picture).reformat(
                format=stream.cctx.pix_fmt, **conversion
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def frames(arrivals, count):
    return [next_arrival(arrivals, Frame) for _ in range(count)]


def reasons(arrivals, count):
    return [
        missing.reason
        for missing in itertools.islice(arrivals, count)
        if isinstance(missing, MissingFrame)
    ]
