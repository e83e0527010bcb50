"""Pins that drive a relay, a lamp or a gate."""

from collections.abc import Callable

from teachbox.controls.settings import OutputSettings
from teachbox.live import events
from teachbox.live.class_list import ClassList
from teachbox.util.loop_thread import LoopThread


class Output:
    """Follows its class or pulses for it. Any number of pulses may be on their way at once."""

    def __init__(
        self,
        settings: OutputSettings,
        class_list: ClassList,
        thread: LoopThread,
        switch: Callable[[bool], None],
        *,
        triggered: bool,
    ) -> None:
        self._settings = settings
        self._class_list = class_list
        self._thread = thread
        self._switch = switch
        self._triggered = triggered and settings.pulse is not None
        # Used on the source's thread:
        self._label = class_list.follow(settings.label)
        self._present = False
        # Used on the outputs' thread:
        self._holders = 0  # the pin is on while any pulse, or the class itself, holds it
        self._losses = 0  # what was planned before a loss of the source is void

    def on_event(self, event: events.Event) -> None:
        match event:
            case events.SourceLost():
                self._present = False
                self._thread.post(self._drop)
            case events.Verdict(asked=asked) if self._triggered:
                if self._is_mine(event):
                    self._thread.post(self._plan, asked, True)
            case events.Changed(resumed=True) if self._settings.pulse:
                self._present = self._is_mine(event)  # it has had its pulse
            case events.Changed(label=label, previous=previous) if label == previous:
                if self._settings.pulse:  # the same sound has come again
                    self._present = False
            case events.Reading():
                was_present, self._present = self._present, self._is_mine(event)
                if self._present != was_present and not self._triggered:
                    self._thread.post(self._plan, self._thread.now(), self._present)

    def _is_mine(self, seen: events.Verdict | events.Changed | events.Reading) -> bool:
        # The frame that is under way during a rename still bears the old name.
        before, self._label = self._label, self._class_list.follow(self._settings.label)
        return (seen.faulty if self._settings.faulty else seen.label) in (before, self._label)

    def _plan(self, since: float, present: bool) -> None:
        # A verdict that comes after its delay still gets a pulse of the full length.
        start = max(since + self._settings.delay, self._thread.now())
        if self._settings.pulse is None:
            self._thread.at(start, self._hold, 1 if present else -1, self._losses)
        elif present:
            self._thread.at(start, self._pulse, self._settings.pulse, self._losses)

    def _pulse(self, seconds: float, losses: int) -> None:
        self._hold(1, losses)
        self._thread.after(seconds, self._hold, -1, losses)

    def _hold(self, change: int, losses: int) -> None:
        if losses == self._losses:
            self._holders += change
            self._switch(self._holders > 0)

    def _drop(self) -> None:
        self._losses += 1
        self._holders = 0
        self._switch(False)
