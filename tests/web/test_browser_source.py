"""Chromium's fake camera and microphone as the phone's, over HTTPS."""

import wave

import numpy as np
import pytest
from playwright.sync_api import expect

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.media.images import encode_jpeg
from teachbox.media.spectrogram import spectrogram
from teachbox.web.settings import WebSettings
from tests.drawn import view
from tests.web.browser import (
    PHONE,
    add_class,
    answer,
    button,
    chromium,
    click,
    hold,
    open_tab,
    visit,
)
from tests.web.rig import missing_source, running
from tools.kit.waiting import eventually

HTTPS = WebSettings(port=0, https=True)


def tone(hertz, rate, seconds):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate) / 3


def save_beep(path, hertz, rate):
    sound = np.pad(tone(hertz, rate, 0.3), round(0.6 * rate))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Chromium plays these in a loop, reading them afresh whenever a page opens a device."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "camera.mjpeg").write_bytes(encode_jpeg(view("mug")))
    save_beep(folder / "microphone.wav", 2000, 48_000)
    return folder


@pytest.fixture(scope="module")
def launched(inputs):
    with chromium(
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={inputs / 'camera.mjpeg'}",
        f"--use-file-for-fake-audio-capture={inputs / 'microphone.wav'}",
    ) as browser:
        yield browser


def test_a_phone_is_offered_as_the_missing_camera_and_is_a_whole_front_end(browser, inputs):
    with running(missing_source(), HTTPS) as device, visit(browser, device, **PHONE) as page:

        def point_at(thing, number):
            expect(answer(page)).to_have_text("No camera")
            (inputs / "camera.mjpeg").write_bytes(encode_jpeg(view(thing, number)))
            click(page, "Use this phone's or computer's camera")
            expect(button(page, "Flip")).to_be_visible()
            eventually(lambda: device.watcher.reading)

        for thing in "mug", "apple":
            point_at(thing, 0)
            add_class(page, thing)
            hold(page, device, thing)
            expect(answer(page)).to_have_text(thing)
            click(page, "This camera")
        point_at("mug", 1)
        expect(answer(page)).to_have_text("mug")

        click(page, "Edit mug")
        page.get_by_label("Name", exact=True).fill("cup")
        click(page, "Rename")
        expect(answer(page)).to_have_text("cup")
        click(page, "Undo")
        expect(answer(page)).to_have_text("mug")
        page.reload()
        point_at("apple", 1)
        expect(answer(page)).to_have_text("apple")


def test_a_phones_microphone_teaches_a_sound_whose_clip_plays(browser, tmp_path):
    with (
        running(missing_source(), HTTPS, model="whisper") as device,
        visit(browser, device, **PHONE) as page,
    ):
        save_beep(tmp_path / "low.wav", 300, 8000)
        save_beep(tmp_path / "high.wav", 2000, 22_050)
        assert device.upload("low", ("low.wav", (tmp_path / "low.wav").read_bytes())).json["taught"]
        click(page, "Use this phone's or computer's microphone")
        eventually(lambda: device.watcher.reading)
        add_class(page, "high")
        hold(page, device, "high", frames=30)
        expect(answer(page)).to_have_text("high")
        expect(page.get_by_role("img", name="Live spectrogram")).to_have_attribute("width", "384")
        # The file has never been through the browser, so this checks the rate and the samples.
        assert (
            device.ask("POST", "classify", (tmp_path / "high.wav").read_bytes())["best"] == "high"
        )

        open_tab(page, "Gallery")
        click(page, "Example 1 of low")
        eventually(lambda: page.locator("audio").evaluate("player => player.currentTime > 0"))
        assert device.request("POST", "frame?rate=0", b"00").status == 400


def test_a_spectrogram_shows_a_higher_tone_higher_up():
    def brightest_row(hertz):
        return spectrogram(tone(hertz, SAMPLE_RATE, 1)).sum(axis=(1, 2)).argmax()

    assert brightest_row(4000) < brightest_row(1000) < brightest_row(200)
    assert spectrogram(np.zeros(10, np.float32)).max() < 40
