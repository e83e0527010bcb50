"""What decoding may cost, tried in a process that is allowed no more."""

import io
import struct
import subprocess
import sys
import zlib
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from teachbox.media import memory, stills
from teachbox.media.colour import image_to_rgb
from teachbox.media.images import encode_jpeg, load_picture
from teachbox.media.video import read_video
from teachbox.util.parallel import map_in_parallel
from tests.sources.scenes import write_video
from tools.kit.colour_card import quarters

CAPPED = """
import resource, sys, psutil, teachbox.media.salvage, teachbox.media.video
from teachbox.errors import InputError
from teachbox.media.images import crop_and_resize, WHOLE_FRAME
from teachbox.sources.files import picture_frames
from teachbox.util.parallel import map_in_parallel

def read(name):
    try:
        for frame in picture_frames(name, size=eval(sys.argv[1])):
            crop_and_resize(frame.data, WHOLE_FRAME, (224, 224))
    except InputError as error:
        return str(error)
    return "read"

map_in_parallel(read, ["small.png"] * 16)
cap = psutil.Process().memory_info().data + 300 * 10**6
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
# Only a source asks for whole frames, one at a time.
print(*(map if sys.argv[1] == "None" else map_in_parallel)(read, sys.argv[2:]), sep="\\n")
"""


def under_a_cap(*names, size=(224, 224)):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap")
    Image.fromarray(quarters()).save("small.png")
    command = [sys.executable, "-c", CAPPED, str(size), *names]
    return subprocess.check_output(command, text=True).splitlines()


def flat_png(name, width, height, channels=3):
    def chunk(kind, content):
        whole = kind + content
        return struct.pack(">I", len(content)) + whole + struct.pack(">I", zlib.crc32(whole))

    packer, size = zlib.compressobj(), (1 + width * channels) * height
    blocks = (packer.compress(bytes(min(2**20, size - at))) for at in range(0, size, 2**20))
    header = struct.pack(">IIBBBBB", width, height, 8, {1: 0, 3: 2, 4: 6}[channels], 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", b"".join(blocks) + packer.flush())
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks + chunk(b"IEND", b""))
    return name


def test_small_files_that_would_take_gigabytes_are_refused_by_a_stated_limit():
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "WEBP", lossless=True)
    webp = bytearray(file.getvalue())
    webp[21:25] = struct.pack("<I", 9999 | 9999 << 14)
    Path("a.webp").write_bytes(webp)
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", progressive=True, subsampling=0)
    sides = b"\xff\xc2\0\x11\x08" + struct.pack(">HH", 8, 8)
    large = sides[:5] + struct.pack(">HH", 10_000, 10_000)
    Path("progressive.jpg").write_bytes(file.getvalue().replace(sides, large))
    with Path("endless.mjpeg").open("wb") as video:
        video.write(encode_jpeg(quarters())[:-2])
        video.truncate(10**9)
    names = [
        flat_png("tall.png", 1, 50_000_000, channels=1),
        flat_png("wide.png", 50_000_000, 1, channels=1),
        flat_png("square.png", 9000, 9000),
        *("a.webp", "progressive.jpg", "endless.mjpeg"),
    ]
    *refusals, last = under_a_cap(*names, "small.png")
    assert last == "read"
    for name, refusal in zip(names, refusals, strict=True):
        assert refusal.startswith(name)
        assert "over the limit of" in refusal


@pytest.mark.parametrize("size", [(224, 224), None])
def test_large_pictures_take_turns_and_are_reduced_to_fit(size):
    Image.new("L", (12_000, 9000)).save("large.jpg")
    Image.new("RGB", (4000, 3000)).save("large.webp", method=0)
    names = ["large.jpg", "large.webp", *[flat_png("clear.png", 8000, 6000, channels=4)] * 3]
    assert under_a_cap(*names, size=size) == ["read"] * len(names)


def test_a_webp_is_opened_only_in_its_turn(monkeypatch):
    Image.new("RGB", (1000, 1000)).save("a.webp")
    reserved, open_image = [], Image.open

    def noting(*arguments, **options):
        reserved.append(stills._pool._in_use)
        return open_image(*arguments, **options)

    monkeypatch.setattr(Image, "open", noting)
    assert load_picture("a.webp").shape == (1000, 1000, 3)
    assert min(reserved) >= 2 * 4 * 1000 * 1000  # the two canvases that opening makes


def test_videos_take_turns_where_memory_is_short(monkeypatch):
    monkeypatch.setattr("teachbox.media.video.machine_share", lambda: 1)
    monkeypatch.setattr("teachbox.util.parallel.core_count", lambda: 4)
    video, order = write_video(Path("a.mp4"), [quarters()] * 20), []
    paused = read_video(video)
    next(paused)
    map_in_parallel(lambda n: [order.append(n) for _ in read_video(video)], range(4))
    assert [len(list(run)) for _, run in groupby(order)] == [20] * 4


def test_only_a_large_file_may_take_more_and_only_where_there_is_more(monkeypatch):
    monkeypatch.setattr(memory, "machine_share", lambda: 600 * 10**6)
    sizes = 38, 2 * 10**6, 10**8
    assert [memory.allowance(size) // 10**6 for size in sizes] == [220, 400, 600]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK", "I;16"])
def test_converting_by_bands_changes_no_pixel(mode, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (101, 67, 4), np.uint8)
    image = Image.fromarray(noise).convert("L" if mode == "I;16" else mode).convert(mode)
    whole = image_to_rgb(image, 3)
    monkeypatch.setattr("teachbox.media.colour._BAND_PIXELS", 700)
    assert np.array_equal(image_to_rgb(image, 3), whole)
