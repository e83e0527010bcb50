import struct
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from teachbox.errors import InputError
from teachbox.media.sound import convert_array
from tests.needs import program
from tests.sound.rooms import as_int16, at_48_khz, save_wav
from tools.kit.command import refusal
from tools.kit.simulated_sound import read, times

TONE = (0.5 * np.sin(2 * np.pi * 440 * times(1.5))).astype(np.float32)


def assert_is_the_tone(sound):
    middle = sound[4000:20000]
    assert len(sound) == pytest.approx(len(TONE), abs=2000)
    assert np.abs(np.fft.rfft(middle)).argmax() == 440
    assert middle.std() == pytest.approx(TONE.std(), rel=0.08)


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", *map(str, arguments)], check=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("a.wav", "-ar 11025 -c:a pcm_u8"),
        ("a.wav", "-ar 96000 -c:a pcm_f64le"),
        ("a.wav", "-ar 48000 -af pan=5.1|c2=c0"),
        ("a.flac", "-ar 44100 -af pan=stereo|c0=c0|c1=c0"),
        ("a.ogg", "-ar 22050"),
        ("a.opus", ""),
        ("a.mp3", "-ar 44100"),
        ("a.m4a", "-ar 48000"),
        ("a.aiff", ""),
        ("really an mp3.wav", "-f mp3"),
        ("a.mp4", "-f lavfi -i color=size=32x32 -shortest"),
    ],
)
def test_every_format_gives_the_same_sound(name, options):
    ffmpeg("-i", save_wav("tone.wav", TONE), *options.split(), name)
    assert_is_the_tone(read(name))


def lengthened(path):
    """A WAV file with this one's format, but holding the tone."""
    content = path.read_bytes()
    start = content.index(b"fmt ")
    size, kind, channels, rate, _, align, bits = struct.unpack_from("<IHHIIHH", content, start + 4)
    if kind == 0xFFFE:
        bits, _, kind = struct.unpack_from("<HIH", content, start + 26)
    tone = (0.5 * np.sin(2 * np.pi * 440 * np.arange(rate * 3 // 2) / rate)).repeat(channels)
    if kind == 3:
        data = tone.astype("<f4").tobytes()
    else:  # in the low bytes, as arecord writes 24 bits in four
        words = (tone * 2 ** (bits - 1) + (128 if bits == 8 else 0)).astype("<i4")
        data = words.view("u1").reshape(-1, 4)[:, : align // channels].tobytes()
    body = b"WAVE" + content[start : start + 8 + size] + b"data" + struct.pack("<I", len(data))
    return b"RIFF" + struct.pack("<I", len(body) + len(data)) + body + data


def test_every_kind_of_wav_decodes_and_a_few_samples_are_named_too_short(shared, box):
    paths = sorted((shared / "data/formats/wav").glob("*.wav"))
    assert len(paths) >= 13
    for path in paths:
        assert_is_the_tone(read(lengthened(path)))
        with pytest.raises(InputError, match=f"{path.name} is too short"):
            box.classify(path)


@pytest.mark.parametrize(
    ("array", "rate"),
    [
        (TONE.astype(np.float64), 16_000),
        (as_int16(TONE), 16_000),
        (as_int16(TONE).astype(np.int64), 16_000.0),
        (as_int16(TONE).astype(np.int32) << 16, 16_000),
        ((TONE * 127 + 128).astype(np.uint8), np.int64(16_000)),
        (np.stack([at_48_khz(TONE)] * 2), 48_000),
        (np.stack([at_48_khz(TONE), np.zeros(3 * len(TONE))], axis=1), 48_000),
    ],
)
def test_arrays_of_any_type_and_layout(array, rate):
    assert_is_the_tone(np.concatenate(list(convert_array(array, rate))))


@pytest.mark.parametrize(
    ("item", "complaint"),
    [
        ((TONE, 0), "rate is from"),
        ((TONE, "16000"), "rate is from"),
        (np.full(16_000, np.nan), "NaN"),
        (np.zeros((200, 200, 3), np.uint8), "shape"),
        (np.array(["a"]), "numbers"),
        (np.zeros(0), "too short"),
        (TONE[:100], "too short"),
        (3, "for sound"),
        ("missing.wav", "missing.wav can't be read: No such file"),
        (b"not a sound" * 100, "damaged, or not a sound"),
    ],
)
def test_bad_items_are_named(box, item, complaint):
    with pytest.raises(InputError, match=complaint):
        box.classify(item)


def test_a_video_without_sound_says_so(demo_store):
    ffmpeg("-f", "lavfi", "-i", "color=size=32x32:d=1", "mute.mp4")
    assert "no sound track" in refusal("classify", "mute.mp4", "--store", demo_store)


def test_a_playlist_is_not_followed():
    save_wav("tone.wav", TONE)
    Path("list.wav").write_text("ffconcat version 1.0\nfile tone.wav\n")
    with pytest.raises(InputError, match="not a sound"):
        read("list.wav")


def test_a_recording_that_was_cut_off_gives_what_it_has():
    content = save_wav(Path("tone.wav"), np.tile(TONE, 2)).read_bytes()
    assert_is_the_tone(read(content[: len(content) // 2 + 1]))


def test_a_long_file_needs_no_more_memory_than_a_short_one(box, rng):
    piece = np.concatenate([TONE[:3000], rng.normal(0, 1e-4, 317_000)])
    peaks = []
    for count in 1, 2, 20:  # the first is for what is loaded on first use
        path = save_wav(f"{count}.wav", np.tile(piece, count))
        tracemalloc.start()
        box.classify(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
