"""Files that other programs read in spite of a fault, and files that they can't."""

import io
import os
import struct
import subprocess
import threading
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from teachbox.errors import InputError
from teachbox.media.images import load_picture
from teachbox.media.sound import convert_array
from teachbox.sources.files import picture_frames
from tests.needs import program
from tests.sound.rooms import save_wav
from tests.sources.scenes import write_video
from tools.kit.colour_card import assert_quarters, quarters
from tools.kit.simulated_sound import read, times

TONE = (0.5 * np.sin(2 * np.pi * 440 * times(3))).astype(np.float32)


def saved(kind, **options):
    grain = np.random.default_rng(0).integers(0, 3, (480, 640, 3), np.uint8)
    Image.fromarray(quarters(640, 480) | grain).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def with_chunk(kind, content, checksum=None):
    png, checksum = saved("PNG"), checksum or zlib.crc32(kind + content)
    chunk = struct.pack(">I", len(content)) + kind + content + struct.pack(">I", checksum)
    return png[:33] + chunk + png[33:]


PICTURES = {
    "jpeg with no end": lambda: saved("JPEG")[:-2],
    "progressive jpeg with no end": lambda: saved("JPEG", progressive=True)[:-2],
    "jpeg a little short": lambda: saved("JPEG", quality=95)[:-48],
    "jpeg after a blank line": lambda: b"\r\n" + saved("JPEG"),
    "jpeg with padding": lambda: saved("JPEG") + bytes(999),
    "jpeg with stray bytes": lambda: saved("JPEG").replace(b"\xff\xdb", b"\1\2\xff\xdb", 1),
    "png with no end": lambda: saved("PNG")[:-12],
    "png a little short": lambda: saved("PNG")[:-200],
    "png with a wrong checksum": lambda: with_chunk(b"tEXt", b"a\0b", checksum=1),
    "png with a short chunk": lambda: with_chunk(b"pHYs", b"\0\0"),
    "png with long text": lambda: with_chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(2**21))),
    "gif with no end": lambda: saved("GIF")[:-1],
    "bmp a little short": lambda: saved("BMP")[:-5],
    "icon": lambda: saved("ICO", sizes=[(128, 96)]),
    "qoi": lambda: saved("QOI"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_with_a_blemish_is_read(name):
    Path("picture").write_bytes(content := PICTURES[name]())
    for file in "picture", content:
        [frame] = picture_frames(file, size=(224, 224))
        assert_quarters(frame.data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF"])
def test_half_a_picture_is_not_passed_off_as_whole(kind):
    content = saved(kind)
    with pytest.raises(InputError, match="cut short"):
        load_picture(content[: len(content) // 2])


def test_what_is_something_else_is_called_that():
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packing:
        packing.writestr("a.jpg", "")
    others = {
        "a zip archive": archive.getvalue(),
        "an SVG drawing": b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>',
        "a web page": b"\n<!DOCTYPE html><title>Sign in</title>",
        "a JPEG XL picture": b"\xff\x0a" + bytes(40),
        "a PDF document": b"%PDF-1.7\n",
    }
    for name, content in others.items():
        Path("a.jpg").write_bytes(content)
        for reader in load_picture, read:
            with pytest.raises(InputError, match=f"a.jpg can't be read: it is {name}, not "):
                reader("a.jpg")


def test_a_video_is_known_by_its_content():
    write_video(Path("a.mp4"), [quarters()] * 3).rename("a.jpg")
    assert len(list(picture_frames("a.jpg"))) == 3


def assert_holds_the_tone(sound, length):
    assert 0.95 * length <= len(sound) <= 1.05 * len(TONE)
    assert np.abs(np.fft.rfft(sound[4000:20000])).argmax() == 440


def spoilt(content):
    middle = len(content) * 2 // 3
    return content[:middle] + b"\xff" * 150 + content[middle + 150 :]


@pytest.mark.parametrize("suffix", ["aac", "ac3", "flac", "m4a", "mka", "mp3", "ogg", "opus", "wv"])
@pytest.mark.parametrize(
    "blemish", [spoilt, lambda data: data[:-30], lambda data: data + b"x" * 99]
)
def test_a_recording_with_a_blemish_is_read(suffix, blemish):
    path = Path(f"a.{suffix}")
    options = "-v error -i tone.wav -ar 48000 -movflags faststart -page_duration 100000"
    save_wav("tone.wav", TONE)
    subprocess.run([program("ffmpeg"), *options.split(), path], check=True)
    path.write_bytes(blemish(path.read_bytes()))
    command = [program("ffmpeg"), "-i", path, "-ar", "16000", "-f", "s16le", "-"]
    played = len(subprocess.run(command, capture_output=True).stdout) // 2
    assert_holds_the_tone(read(path), played)


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF, 0x7FFFFFFF])
def test_a_wav_whose_lengths_were_never_filled_in_is_read(length):
    content = bytearray(save_wav(Path("a.wav"), TONE).read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", length)
    assert_holds_the_tone(read(bytes(content)), len(TONE))


@pytest.mark.parametrize(
    "gains", [(1, -1), (-1, 1), (0.8, -1.2), (1, 1, -1, -1), (0, 1, -1), (1, 1)]
)
def test_an_inverted_channel_cancels_nothing(gains):
    hiss = np.random.default_rng(0).normal(0, 1e-4, (len(TONE), len(gains)))
    channels = (TONE[:, None] + hiss) * gains
    mono = np.concatenate(list(convert_array(channels)))
    assert abs(mono @ TONE) / (TONE @ TONE) == pytest.approx(1, abs=0.01)


def test_unrelated_channels_are_averaged():
    channels = np.random.default_rng(0).normal(0, 0.1, (48_000, 2))
    mono = np.concatenate(list(convert_array(channels)))
    np.testing.assert_allclose(mono, channels.mean(axis=1), atol=1e-6)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes")
def test_a_picture_and_a_sound_can_come_through_a_pipe():
    def piped(name, content):
        os.mkfifo(name)
        threading.Thread(target=Path(name).write_bytes, args=[content], daemon=True).start()
        return name

    [frame] = picture_frames(piped("picture", saved("JPEG")))
    assert_quarters(frame.data)
    wav = save_wav(Path("a.wav"), TONE).read_bytes()
    assert_holds_the_tone(read(piped("sound", wav)), len(TONE))


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a"])
def test_an_empty_recording_is_called_that(name, capfd):
    Path(name).touch()
    with pytest.raises(InputError, match="it is empty"):
        read(name)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "avi"])
def test_a_title_that_is_not_utf8_does_no_harm(suffix):
    inputs = "-v error -f lavfi -i color=s=64x48:r=5:d=1 -i tone.wav -metadata title=Cafe"
    save_wav("tone.wav", TONE)
    subprocess.run([program("ffmpeg"), *inputs.split(), path := Path(f"a.{suffix}")], check=True)
    content = path.read_bytes()
    assert b"Cafe" in content
    path.write_bytes(content.replace(b"Cafe", "Café".encode("latin-1")))
    assert len(list(picture_frames(path))) == 5
    assert_holds_the_tone(read(path), len(TONE))
