import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from gpiozero import Device

from teachbox.controls.pins import Pins, open_factory
from teachbox.errors import ConfigError
from tests.controls.rig import controls


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("undo = 28", r"<= 27 - at `\$.undo`"),
        ("buttons = [{ pin = -1 }]", r">= 0 - at `\$.buttons\[0\].pin`"),
        ("undo = 0\ntrigger = { pin = 0 }", "GPIO 0 is used twice, by `undo` and `trigger`"),
        ("buttons = [{ pin = 5, led = 5 }]", r"`buttons\[0\].pin` and `buttons\[0\].led`"),
        ('buttons = [{ pin = 5, class = "a" }, { pin = 6 }]', "all the `buttons`, or to none"),
        ('buttons = [{ pin = 5, class = "" }]', "blank"),
        ("outputs = [{ pin = 5 }]", "missing required field `class`"),
        ('outputs = [{ pin = 5, class = "a", triggered = true }]', "needs `pulse`"),
        ('outputs = [{ pin = 5, class = "a", delay = nan }]', "delay"),
        ('outputs = [{ pin = 5, class = "a", pulse = 0 }]', "pulse"),
    ],
)
def test_bad_wiring_is_refused_by_key(text, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        controls(text)


def test_settings_list_their_pins_and_classes():
    settings = controls(
        'trigger = 17\nbuttons = [{ pin = 5, class = "a" }]\n'
        'outputs = [{ pin = 6, class = "b" }, { pin = 7, class = "a" }]'
    )
    assert sorted(settings.pins()) == [5, 6, 7, 17]
    assert settings.class_names() == ["a", "b"]


def test_a_panel_with_no_pins_costs_no_thread_and_no_gpiozero():
    script = (
        "import sys, threading\n"
        "from teachbox.controls.panel import ControlSettings, Panel\n"
        "with Panel(None, ControlSettings()):\n"
        "    print('gpiozero' in sys.modules, threading.active_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False 1\n"


def test_a_machine_without_pins_gets_one_sentence(monkeypatch):
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "nothing")
    with pytest.raises(ConfigError, match="needs GPIO pins"):
        open_factory()


def test_a_pin_that_is_taken_or_unfit_is_named(board):
    with Pins() as pins:
        pins.output(23)
        with pytest.raises(ConfigError, match="GPIO 23 can't be used"):
            pins.output(23)
        with pytest.raises(ConfigError, match=r"GPIO 2 can't be used .*pull"):
            pins.input(2, print, "high")


CHIPS = {11: "gpio-brcmstb@107d508500", 12: "gpio-brcmstb@107d517c00", 15: "pinctrl-rp1"}


@pytest.fixture
def line(monkeypatch):
    """gpiozero's real lgpio driver, over a stand-in that notes what the line is made to do."""
    history = []
    pulls = {32: "pulled up", 64: "pulled down", 128: "floating"}

    def drive(_handle, _number, level=0):
        history.append("high" if level else "low")

    lgpio = SimpleNamespace(
        SET_PULL_UP=32,
        SET_PULL_DOWN=64,
        SET_PULL_NONE=128,
        RISING_EDGE=1,
        FALLING_EDGE=2,
        BOTH_EDGES=3,
        error=OSError,
        gpiochip_open=lambda number: number,
        gpiochip_close=lambda _: None,
        gpio_get_chip_info=lambda handle: [0, 54, f"gpiochip{handle}", CHIPS[handle]],
        gpio_claim_input=lambda _handle, _number, flags: history.append(pulls[flags]),
        gpio_claim_output=drive,
        gpio_write=drive,
        gpio_get_mode=lambda *_: 2 if history[-1] in ("high", "low") else 0,
    )
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    from gpiozero.pins.lgpio import LGPIOFactory

    monkeypatch.setattr(LGPIOFactory, "_get_revision", lambda _: 0xC03111)  # a Pi 4
    monkeypatch.setattr(import_module("teachbox.controls.lgpio_pin"), "DEVICES", Path())
    for number in CHIPS:
        Path(f"gpiochip{number}").touch()
    monkeypatch.setattr(Device, "pin_factory", None)
    yield history
    LGPIOFactory.pins.clear()
    for module in "gpiozero.pins.lgpio", "teachbox.controls.lgpio_pin":
        del sys.modules[module]


@pytest.mark.parametrize(
    ("active", "off", "at_rest"), [("low", "high", "pulled up"), ("high", "low", "pulled down")]
)
def test_a_relay_is_never_driven_on_while_its_pin_is_claimed_or_freed(line, active, off, at_rest):
    with Pins() as pins:
        switch = pins.output(23, active)
        assert line == ["floating", off]
        switch(True)
    assert line[2:] == [active, off, at_rest]


def test_the_headers_chip_is_found_by_its_label(line):
    assert open_factory().chip == 15
