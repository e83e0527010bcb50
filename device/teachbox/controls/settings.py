"""What is wired to which pin. Pins go by their GPIO (BCM) number, and times are in seconds."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from teachbox.core.labels import check_label

Pin = Annotated[int, Meta(ge=0, le=27)]
Level = Literal["high", "low"]

_MAX_UNNAMED_BUTTONS = 9  # they stand for the keys 1 to 9


class ButtonSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin: Pin
    led: Pin | None = None
    label: str | None = msgspec.field(default=None, name="class")


class TriggerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin: Pin
    active: Level = "low"
    look: Annotated[float, Meta(ge=0, le=20)] | None = None  # how long each part is looked at


class OutputSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin: Pin
    label: str = msgspec.field(name="class")
    faulty: bool = False  # for the class's faulty parts, and not for its good ones
    active: Level = "high"
    delay: Annotated[float, Meta(ge=0, le=3600)] = 0.0
    pulse: Annotated[float, Meta(ge=0.001, le=3600)] | None = None  # without it, the pin follows
    triggered: bool | None = None  # pulse for verdicts; so by default where there is a trigger pin

    def __post_init__(self) -> None:
        if self.triggered and self.pulse is None:
            raise ValueError("A triggered output needs `pulse`, the seconds for which it is on")


class ControlSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    buttons: tuple[ButtonSettings, ...] = ()
    one_button: Pin | None = None
    undo: Pin | None = None
    redo: Pin | None = None
    led: Pin | None = None
    trigger: Pin | TriggerSettings | None = None
    outputs: tuple[OutputSettings, ...] = ()

    def __post_init__(self) -> None:
        self.pins()
        for label in self.class_names():
            check_label(label)
        unnamed = sum(button.label is None for button in self.buttons)
        if 0 < unnamed < len(self.buttons):
            raise ValueError("Give a `class` to all the `buttons`, or to none")
        if unnamed > _MAX_UNNAMED_BUTTONS:
            raise ValueError(f"More than {_MAX_UNNAMED_BUTTONS} `buttons` each need a `class`")

    @property
    def trigger_settings(self) -> TriggerSettings | None:
        return TriggerSettings(self.trigger) if isinstance(self.trigger, int) else self.trigger

    def pins(self) -> dict[int, str]:
        """Each pin in use, with the key that names it."""
        trigger = self.trigger_settings
        uses = {
            **{f"buttons[{n}].pin": button.pin for n, button in enumerate(self.buttons)},
            **{f"buttons[{n}].led": button.led for n, button in enumerate(self.buttons)},
            "one_button": self.one_button,
            "undo": self.undo,
            "redo": self.redo,
            "led": self.led,
            "trigger": trigger.pin if trigger else None,
            **{f"outputs[{n}].pin": output.pin for n, output in enumerate(self.outputs)},
        }
        pins: dict[int, str] = {}
        for key, pin in uses.items():
            if pin is not None and pins.setdefault(pin, key) != key:
                raise ValueError(f"GPIO {pin} is used twice, by `{pins[pin]}` and `{key}`")
        return pins

    def class_names(self) -> list[str]:
        labels = [button.label for button in self.buttons] + [out.label for out in self.outputs]
        return [label for label in dict.fromkeys(labels) if label is not None]
