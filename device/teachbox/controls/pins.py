"""Claiming pins through gpiozero."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from teachbox.controls.settings import Level
from teachbox.errors import ConfigError

if TYPE_CHECKING:
    from gpiozero import Factory


def open_factory() -> "Factory":
    """The process's one driver, which is lgpio if it can be, and else gpiozero's choice."""
    from gpiozero import Device

    if not Device.pin_factory and os.environ.get("GPIOZERO_PIN_FACTORY", "lgpio") == "lgpio":
        with suppress(Exception):  # gpiozero then tries every driver, and says what is wrong
            from teachbox.controls.lgpio_pin import HeaderFactory

            Device.pin_factory = HeaderFactory()
    try:
        with warnings.catch_warnings(action="ignore"):  # one for each driver that it passes over
            Device.ensure_pin_factory()
    except Exception as error:  # each driver has errors of its own
        raise ConfigError(
            f"`controls` needs GPIO pins, and none can be opened here ({error}); on a Raspberry "
            "Pi, install python3-lgpio and join the group gpio."
        ) from error
    factory = Device.pin_factory
    if type(factory).__module__ == "gpiozero.pins.lgpio":
        from teachbox.controls.lgpio_pin import QuietPin

        factory.pin_class = QuietPin
    return factory


class Pins(ExitStack):
    """On exit, its outputs go off and all its pins are freed."""

    def output(self, number: int, active: Level = "high") -> Callable[[bool], None]:
        """Returns the function that turns it on and off."""
        from gpiozero import OutputDevice

        with _claiming(number) as factory:
            device = OutputDevice(number, active_high=active == "high", pin_factory=factory)
        self.enter_context(device)
        self.callback(device.off)
        return lambda on: device.on() if on else device.off()

    def input(
        self, number: int, on_edge: Callable[[bool, float], None], active: Level = "low"
    ) -> bool:
        """Reports each edge and its time, on the driver's thread. Returns whether it is active."""
        from gpiozero import DigitalInputDevice

        with _claiming(number) as factory:
            device = DigitalInputDevice(number, pull_up=active == "low", pin_factory=factory)
        self.enter_context(device)
        device.when_activated = lambda: on_edge(True, time.monotonic())
        device.when_deactivated = lambda: on_edge(False, time.monotonic())
        return bool(device.is_active)


@contextmanager
def _claiming(number: int) -> Iterator["Factory"]:
    factory = open_factory()
    try:
        yield factory
    except Exception as error:
        raise ConfigError(
            f"GPIO {number} can't be used ({error}); choose another pin, or stop what holds it."
        ) from error
