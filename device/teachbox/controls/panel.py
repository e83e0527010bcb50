"""One watcher's buttons, LEDs, trigger and outputs."""

from contextlib import ExitStack
from functools import partial
from typing import Self

from teachbox.controls.buttons import ClassButton, LongPressButton, OneButton, Wiring
from teachbox.controls.debounce import Debouncer
from teachbox.controls.lights import Led, Lights
from teachbox.controls.outputs import Output
from teachbox.controls.pins import Pins
from teachbox.controls.settings import ControlSettings
from teachbox.live import events
from teachbox.live.watcher import Watcher
from teachbox.util.loop_thread import LoopThread


class Panel(ExitStack):
    """Holds the pins from enter to exit."""

    def __init__(self, watcher: Watcher, settings: ControlSettings) -> None:
        super().__init__()
        self._watcher = watcher
        self._settings = settings

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._settings.pins():
                # A button may wait for the disk and a gate must not, so each side has a thread.
                self._wire_outputs(stack.enter_context(Pins()), stack)
                self._wire_buttons(stack.enter_context(Pins()), stack)
            self.push(stack.pop_all())
        return self

    def _wire_outputs(self, pins: Pins, stack: ExitStack) -> None:
        watcher, trigger = self._watcher, self._settings.trigger_settings
        thread = stack.enter_context(LoopThread("teachbox-outputs"))
        for each in self._settings.outputs:
            triggered = trigger is not None if each.triggered is None else each.triggered
            switch = pins.output(each.pin, each.active)
            output = Output(each, watcher.class_list, thread, switch, triggered=triggered)
            stack.callback(watcher.subscribe(output.on_event))
        if trigger:
            # A part passes a light barrier faster than a finger presses, so its first edge counts.
            on_change = partial(self._trigger, trigger.look)
            Debouncer(thread, pins, trigger.pin, on_change, active=trigger.active, close_seconds=0)

    def _trigger(self, seconds: float | None, closed: bool) -> None:
        if closed:
            with self._watcher.reporting_faults():
                self._watcher.trigger(seconds)

    def _wire_buttons(self, pins: Pins, stack: ExitStack) -> None:
        watcher, settings = self._watcher, self._settings
        thread = stack.enter_context(LoopThread("teachbox-buttons"))
        keyed = list(enumerate(settings.buttons, 1))
        lights = Lights(
            watcher,
            {
                Led(thread, pins.output(button.led)): partial(self._label, key, button.label)
                for key, button in keyed
                if button.led is not None
            },
            None if settings.led is None else Led(thread, pins.output(settings.led)),
            counts=settings.one_button is not None,
        )
        wiring = Wiring(watcher, thread, lights, pins)
        for key, button in keyed:
            ClassButton(wiring, button.pin, partial(self._claim_label, key, button.label))
        if settings.one_button is not None:
            OneButton(wiring, settings.one_button)
        for pin, act in (settings.undo, watcher.undo), (settings.redo, watcher.redo):
            if pin is not None:
                LongPressButton(wiring, pin, act)

        def listener(event: events.Event) -> None:
            if not isinstance(event, events.Reading):
                thread.post(lights.on_event, event)

        stack.callback(watcher.subscribe(listener))

    def _label(self, key: int, name: str | None) -> str | None:
        class_list = self._watcher.class_list
        return class_list.follow(name) if name else class_list.keys().get(key)

    def _claim_label(self, key: int, name: str | None) -> str:
        class_list = self._watcher.class_list
        return class_list.follow(name) if name else class_list.claim_key(key)
