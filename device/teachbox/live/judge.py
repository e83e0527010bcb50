"""Verdicts that are asked of a live stream."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from teachbox.core.event_ids import new_id
from teachbox.errors import InputError
from teachbox.live.class_list import ClassList
from teachbox.live.events import Event, Reading, Verdict
from teachbox.live.requests import Trigger
from teachbox.live.sightings import sighting
from teachbox.pipeline.base import Modality
from teachbox.sources.base import Frame

_MAX_TRIGGERS = 32


class Judge:
    """Keeps the triggers that wait. Any thread may `ask`; one at a time does the rest."""

    def __init__(
        self,
        modality: Modality,
        class_list: ClassList,
        emit: Callable[[Event], None],
        *,
        reports_faulty: bool,
    ) -> None:
        """`reports_faulty`: a faulty verdict also gives a `faulty` sighting."""
        self._modality = modality
        self._class_list = class_list
        self._emit = emit
        self._reports_faulty = reports_faulty
        self._triggers: deque[Trigger] = deque()

    @property
    def is_asked(self) -> bool:
        return bool(self._triggers)

    def ask(self, seconds: float) -> Future[Verdict]:
        if len(self._triggers) >= _MAX_TRIGGERS:
            raise InputError(f"{_MAX_TRIGGERS} triggers are already waiting for their verdicts.")
        self._triggers.append(trigger := Trigger(seconds))
        return trigger.verdict

    def ask_alone(self) -> Future[Verdict]:
        """For the next frame only, in place of any trigger whose own frame failed."""
        self._triggers.clear()
        return self.ask(0.0)

    def feed(self, reading: Reading, frame: Frame | None, *, live: bool) -> None:
        for trigger in self._triggers.copy():
            if trigger.offer(reading, frame, live=live):
                self._answer(trigger)

    def answer_all(self) -> None:
        """From what each has seen so far."""
        for trigger in self._triggers.copy():
            self._answer(trigger)

    def _answer(self, trigger: Trigger) -> None:
        self._triggers.remove(trigger)
        verdict = Verdict(None, None, 0.0, trigger.asked)
        if answer := self._modality.verdict(trigger.answers):
            label = self._class_list.unless_background(answer.label)
            area, flaw = answer.area if label or answer.faulty else None, answer.flaw
            verdict = Verdict(label, answer.best, answer.confidence, trigger.asked, area, flaw)
        self._emit(verdict)
        self._emit(sighting("verdict", verdict.id, verdict, *trigger.evidence(answer)))
        if verdict.faulty and self._reports_faulty:
            self._emit(sighting("faulty", new_id(), verdict, *trigger.evidence(answer)))
        trigger.verdict.set_result(verdict)
