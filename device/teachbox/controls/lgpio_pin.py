"""gpiozero's lgpio driver, mended: it finds the header's chip, and clicks no relay unasked."""

from contextlib import suppress
from pathlib import Path

import lgpio  # type: ignore[import-not-found]
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

DEVICES = Path("/dev")

_HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Pi 5; Pi 4; the rest


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    """gpiozero opens chip 0 or 4, whatever it is told, but the kernel numbers them as it likes."""

    def __init__(self) -> None:
        super(LGPIOFactory, self).__init__()
        self._chip, self._handle = _open_header()
        self.pin_class = QuietPin


class QuietPin(LGPIOPin):  # type: ignore[misc]
    """gpiozero claims an output low and only then sets it, and leaves it floating at the end."""

    _resting_pull: int = lgpio.SET_PULL_NONE

    def output_with_state(self, state: bool) -> None:
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))
        self._resting_pull = lgpio.SET_PULL_UP if state else lgpio.SET_PULL_DOWN

    def close(self) -> None:
        if self.factory._handle is not None:
            lgpio.gpio_claim_input(self.factory._handle, self._number, self._resting_pull)


def _open_header() -> tuple[int, int]:
    """The chip's number, and its handle."""
    for device in sorted(DEVICES.glob("gpiochip[0-9]*")):
        number = int(device.name.removeprefix("gpiochip"))
        with suppress(lgpio.error):  # another chip may be closed to this user
            handle = lgpio.gpiochip_open(number)
            *_, label = lgpio.gpio_get_chip_info(handle)
            if label in _HEADER_LABELS:
                return number, handle
            lgpio.gpiochip_close(handle)
    raise LookupError("no GPIO chip has the label of a Raspberry Pi's header")
