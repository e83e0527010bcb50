"""One store watching one source: the commands that it takes and the events that it gives."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, TypeVar

from teachbox.box import Box
from teachbox.core.region import Region
from teachbox.errors import InputError, SourceError, TeachboxError
from teachbox.live import events
from teachbox.live.class_list import ClassList
from teachbox.live.doubts import Doubts
from teachbox.live.events import Event, Reading, Verdict
from teachbox.live.judge import Judge
from teachbox.live.requests import Hold
from teachbox.live.sightings import sighting
from teachbox.live.teacher import Teacher
from teachbox.pipeline.base import Sample, Sampler
from teachbox.pipeline.tracking import Step, Tracker
from teachbox.sources.base import Arrival, Frame, Quiet
from teachbox.store import Edit
from teachbox.sync.settings import SyncSettings
from teachbox.sync.state import SyncState

log = logging.getLogger(__name__)

T = TypeVar("T")
Listener = Callable[[Event], None]

_REFRESH_SECONDS = 0.5  # between looks for edits, which are also sought before each new answer
_STAND_IN_SECONDS = 2.0  # for which a phone's frame holds off the watcher's own source
_SETTLING_SECONDS = 2.0  # for which a source that is back may be unsure before it is as it was
_TAKE_SECONDS = {"picture": 1.5, "sound": 2.5}
_TRIGGER_SECONDS = {"picture": 0.1, "sound": 1.5}


class _Run(NamedTuple):
    """What lasts for one unbroken run of frames."""

    region: Region
    sampler: Sampler
    tracker: Tracker


class Watcher:
    """Any thread may give commands, which return at once, and read the public attributes.

    Listeners are called on the source's thread or the writer's, so they must not block.
    """

    def __init__(
        self,
        name: str,
        box: Box,
        *,
        classes: Sequence[str] = (),
        background: Sequence[str] = (),
        rotate: bool = False,
        sync: SyncSettings | None = None,
        pushed: bool = False,
        triggered: bool = False,
    ) -> None:
        """`pushed`: each picture of its source stands alone. `triggered`: it has a trigger pin."""
        self.name = name
        self.pushed = pushed
        self.triggered = triggered or pushed
        self.box = box
        self.medium = box.store.model.medium
        self.take_seconds = _TAKE_SECONDS.get(self.medium, 0.0)  # of a take that nobody holds
        self.class_list = ClassList(box.store, classes, background)
        self.rotate = rotate
        self.sync_settings = sync or SyncSettings()
        self.region = box.region
        self.frame: Frame | None = None  # the newest, whole
        self.upcoming: Frame | None = None  # a newer one still, that waits for a slow model
        self.reading: Reading | None = None
        self.latest: Reading | None = None  # silence aside, so that a knock can be asked about
        self.label: str | None = None
        self.faulty: str | None = None  # the class of a faulty part that is in view
        self.inspected = box.inspector.inspected(list(self.classes))  # with the parts each needs
        self.source_up = False
        self.lost: str | None = None  # why, while the source is
        self.interrupted: str | None = None  # the label at a loss, until the source has settled
        self.sync_state: SyncState | None = None
        self.frame_count = 0
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="teachbox-writer")
        self._teacher = Teacher(box, self._writer, self._emit, rotate=rotate)
        self._judge = Judge(
            box.modality, self.class_list, self._emit, reports_faulty=self.triggered
        )
        self._listeners: tuple[Listener, ...] = ()
        self._doubts = Doubts()
        self._run: _Run | None = None
        self._arrivals: deque[float] = deque(maxlen=30)
        self._stood_in = self._refreshed = self._found = -math.inf
        self._edited = False
        self._erasure = box.store.last_erasure()
        self._processing = threading.Lock()
        self._refreshing = threading.RLock()
        self._subscribing = threading.Lock()

    @property
    def classes(self) -> dict[str, int]:
        return self.class_list.classes

    @property
    def current_hold(self) -> Hold | None:
        return self._teacher.current

    @property
    def teaching(self) -> str | None:
        return hold.label if (hold := self.current_hold) else None

    @property
    def stood_in_for(self) -> bool:
        """Whether frames from elsewhere are holding off its own source."""
        return time.monotonic() - self._stood_in < _STAND_IN_SECONDS

    @property
    def is_asked(self) -> bool:
        """Whether a take or a verdict needs the very next frame, or may at any moment."""
        return self.triggered or self._judge.is_asked or self.current_hold is not None

    @property
    def to_undo(self) -> str | None:
        """In words, what `undo` would take back."""
        return hold.edit.summary if (hold := self.current_hold) else self.class_list.to_undo

    @property
    def to_redo(self) -> str | None:
        return self.class_list.to_redo

    @property
    def frame_rate(self) -> float:
        arrivals = self._arrivals.copy()
        elapsed = arrivals[-1] - arrivals[0] if arrivals else 0.0
        return (len(arrivals) - 1) / elapsed if elapsed else 0.0

    # Events

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns the function that unsubscribes."""

        def unsubscribe() -> None:
            with self._subscribing:
                self._listeners = tuple(each for each in self._listeners if each is not listener)

        with self._subscribing:
            self._listeners += (listener,)
        return unsubscribe

    def report_sync(self, state: SyncState) -> None:
        self.sync_state = state
        self._emit(events.SyncChanged(state))

    def report_fault(self, message: str) -> None:
        self._emit(events.Fault(message))

    @contextmanager
    def reporting_faults(self) -> Iterator[None]:
        """For commands from keys, pins and MQTT, where there is no caller to raise an error to."""
        try:
            yield
        except TeachboxError as error:
            self.report_fault(str(error))

    def _emit(self, event: Event) -> None:
        if isinstance(event, events.TakeEnded | events.Undid | events.Redid):
            self.refresh()
        for listener in self._listeners:
            try:
                listener(event)
            except Exception:
                log.exception("A listener of %s failed", self.name)

    # Commands

    def hold(self, label: str, seconds: float | None = None) -> Hold:
        """Start teaching a take, which lasts until it is released or the seconds are up."""
        if self.lost:
            raise SourceError(f"Nothing can be taught now. {self.lost}")
        return self._teacher.begin(label, seconds)

    def end_hold(self) -> None:
        """Save the take in progress as it is, without waiting for another frame."""
        self._teacher.end()

    def edit(self, change: Callable[[], T]) -> Future[T]:
        """Change the store after any take that is still being saved, and tell the listeners."""

        def apply() -> T:
            result = change()
            self.refresh()
            return result

        return self._writer.submit(apply)

    def undo(self) -> Future[Edit]:
        """Drop the take under way, or else take back the last edit. A failure is also a `Fault`."""
        if hold := self._teacher.end(cancel=True):
            return self._reverse(lambda: hold.edit, events.Undid)
        return self._reverse(self.box.undo, events.Undid)

    def redo(self) -> Future[Edit]:
        return self._reverse(self.box.redo, events.Redid)

    def _reverse(self, step: Callable[[], Edit], event: Callable[[Edit], Event]) -> Future[Edit]:
        """Runs after any take that is still being saved."""

        def run() -> Edit:
            try:
                edit = step()
            except TeachboxError as error:
                self.report_fault(str(error))
                raise
            self._emit(event(edit))
            return edit

        return self._writer.submit(run)

    def trigger(self, seconds: float | None = None) -> Future[Verdict]:
        """Ask for one verdict on the next frames; it is unknown if the source is lost."""
        if self.pushed:
            raise InputError("There is nothing to trigger: each pushed picture gets its verdict.")
        seconds = _TRIGGER_SECONDS.get(self.medium, 0.0) if seconds is None else seconds
        return self._judge.ask(seconds)

    def refresh(self) -> None:
        """Notice edits now, without waiting for the loop to."""
        with self._refreshing:
            self._refreshed = time.monotonic()
            try:
                changed = self.class_list.refresh()
                if changed:
                    self.inspected = self.box.inspector.inspected(list(self.classes))
                self.region = self.box.region
                erasure = self.box.store.last_erasure()
            except TeachboxError as error:
                log.debug("%s: %s", self.name, error)  # classifying reports it, and ends the run
                return
            if erasure != self._erasure:
                self._erasure, self.latest = erasure, None
                self._emit(events.Purged())
            if changed:
                self._edited = True
                self._emit(events.ClassesChanged(self.classes))

    # Frames

    def stand_in(self, frame: Frame) -> None:
        """Process a frame from elsewhere, such as a phone. The watcher's own source stands by."""
        with self._processing:
            if taking_over := not self.stood_in_for:
                self.end_hold()  # a take is of one camera
            self._stood_in, self.upcoming = time.monotonic(), None
            self._process(replace(frame, continues=False) if taking_over else frame, live=True)
            self._stood_in = time.monotonic()  # a slow answer is no gap in the sender's frames

    def preview(self, frame: Frame) -> None:
        """Show a frame that the model has no time for yet."""
        if not self.stood_in_for:
            self.upcoming = frame

    def judge(self, frame: Frame) -> Verdict:
        """The one verdict on a pushed picture."""
        with self._processing:
            verdict = self._judge.ask_alone()
            self._process(frame, live=False)
        return verdict.result()

    def process(self, arrival: Arrival, *, live: bool) -> None:
        """The live loop's one step."""
        if self.pushed and isinstance(arrival, Frame):
            self.judge(arrival)
            return
        with self._processing:
            if self.stood_in_for:
                return
            if self._stood_in > -math.inf:
                self._stood_in, self._run = -math.inf, None
                self.end_hold()
            if isinstance(arrival, Frame):
                self._process(arrival, live=live)
            elif isinstance(arrival, Quiet):
                self._idle(arrival)
            elif live:
                self._lose(arrival.reason)
            else:
                self.report_fault(arrival.reason)

    def close(self) -> None:
        """Give the answers that are still owed, and save a take that is under way."""
        with self._processing:
            self._end_run(live=False)
            self._judge.answer_all()
        self.end_hold()
        self._writer.shutdown()

    def _process(self, frame: Frame, *, live: bool) -> None:
        self._keep_fresh()
        self._find(frame.time)
        if frame.frozen and not (self.frame and self.frame.frozen):
            self.report_fault("The picture has stopped changing at all; the camera may be frozen.")
        if not frame.continues or (self._run and self._run.region != self.region):
            self._end_run(live=live)
        run = self._run = self._run or self._new_run(live=live)
        self.frame = frame
        self.frame_count += 1
        self._arrivals.append(time.monotonic())
        self._track(run.tracker, samples := run.sampler.feed(frame), live=live)
        self._teacher.feed(frame, samples, lags=live and self.box.extractor.slow)

    def _idle(self, quiet: Quiet) -> None:
        """The last picture stays in view: it can be taught, and its label follows edits."""
        self._find(time.monotonic())
        if quiet.fault:
            self.report_fault(quiet.fault)
        edited = self._keep_fresh()
        if self.frame and not self.latest:  # there has been a purge, and it may show what went
            self.frame = self.reading = None
            self._set_label(None, 0.0, time.monotonic())
        if edited and self.frame:
            self._process(self.frame, live=False)
        elif self.frame:
            self._teacher.feed(self.frame)
        elif (hold := self.current_hold) and hold.over:
            self.end_hold()

    def _find(self, when: float) -> None:
        if not self.source_up:
            self.source_up, self.lost, self._found = True, None, when
            self._emit(events.SourceFound())

    def _keep_fresh(self, outdated: bool = False) -> bool:
        """Returns whether there has been an edit."""
        if outdated or time.monotonic() - self._refreshed >= _REFRESH_SECONDS:
            self.refresh()
        if edited := self._edited:
            self._edited = False
            if self._run:
                self._run.tracker.reset()
        return edited

    def _new_run(self, *, live: bool) -> _Run:
        sampler = self.box.modality.sampler(self.region, live=live)
        return _Run(self.region, sampler, self.box.tracker(live=live))

    def _end_run(self, *, live: bool) -> None:
        run, self._run = self._run, None
        if run:
            self._track(run.tracker, run.sampler.flush(), live=live)

    def _track(self, tracker: Tracker, samples: Sequence[Sample], *, live: bool) -> None:
        if any(map(tracker.is_new, samples)):
            self._keep_fresh(self.class_list.outdated)
        for sample in samples:
            self._report(tracker.step(sample), live=live)

    def _lose(self, reason: str) -> None:
        self._keep_fresh()
        was_lost, self.lost, self.source_up = self.lost, reason, False
        self.frame = self.reading = self._run = None
        self._arrivals.clear()
        self.interrupted = None if self.pushed else self.label or self.interrupted
        if not was_lost:
            self._emit(events.SourceLost(reason))
        self._set_label(None, 0.0, time.monotonic())
        self.end_hold()
        self._judge.answer_all()

    def _report(self, step: Step, *, live: bool) -> None:
        sample, prediction, decision = step
        label = self.class_list.unless_background(decision.label)
        path = self.frame.path if self.frame else None
        reading = Reading(label, prediction, sample, path, decision.faulty, decision.confidence)
        self.reading = reading
        if sample.vector is not None:
            self.latest = reading
        again = decision.began or (self.pushed and self._judge.is_asked)
        changed = self._set_label(label, reading.confidence, sample.time, again=again)
        if label is not None or sample.time - self._found > _SETTLING_SECONDS:
            self.interrupted = None
        if not self.pushed:  # where the verdict says it all
            self._notice(reading, changed)
        self._emit(reading)
        self._judge.feed(reading, self.frame, live=live)

    def _set_label(
        self, label: str | None, confidence: float, when: float, *, again: bool = False
    ) -> events.Changed | None:
        seen, previous, was_faulty = self.reading, self.label, self.faulty
        area, faulty, flaw = (seen.area, seen.faulty, seen.flaw) if seen else (None, None, None)
        self.label, self.faulty = label, faulty
        if (label, faulty) == (previous, was_faulty) and not (again and (label or faulty)):
            return None
        resumed = label is not None and label == self.interrupted
        changed = events.Changed(label, previous, confidence, when, area, resumed, faulty, flaw)
        self._emit(changed)
        return changed

    def _notice(self, reading: Reading, changed: events.Changed | None) -> None:
        if changed and changed.label is not None and not changed.resumed:
            if changed.previous in (None, *self.classes):  # or an edit changed it, not the scene
                # A short sound is known only once it has ended.
                heard = replace(self.latest or reading, label=changed.label)
                self._emit(sighting("recognised", changed.id, heard, heard, self.frame))
        elif changed and changed.faulty and not (self.triggered or self.teaching):
            self._emit(sighting("faulty", changed.id, reading, reading, self.frame))
        elif not self.teaching and self._doubts.picks(reading, time.monotonic()):
            self._emit(sighting("unsure", reading.id, reading, reading, self.frame))
