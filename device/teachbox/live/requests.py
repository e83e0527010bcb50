"""Commands that are under way, gathering frames until their time is up."""

import time
from concurrent.futures import Future

from teachbox.core.prediction import Prediction
from teachbox.live.events import Reading, Verdict
from teachbox.pipeline.base import Sample
from teachbox.pipeline.framewise import Clearest, outcome_of
from teachbox.pipeline.teaching import Recording
from teachbox.sources.base import Frame
from teachbox.store import Edit, Take
from teachbox.store.renames import Renames

MAX_TAKE_SECONDS = 20.0  # a stuck button makes one take, and no more
# A timed take waits for a sound that is going on: through such a pause, and until it is this old.
_PAUSE_SECONDS, _PATTERN_SECONDS = 1.0, 7.0
_SLACK_SECONDS = 0.25  # by which a picture may miss a press, and still be of what was shown


class Hold:
    """A take in progress. Its methods return at once, and any thread may call them."""

    def __init__(
        self, label: str, recording: Recording, seconds: float | None, renames: Renames
    ) -> None:
        self.label = label
        self.renames = renames  # since it began
        self.recording = recording
        self.saved: Future[Take | None] = Future()  # None if cancelled; may hold a TeachboxError
        self.saved.set_running_or_notify_cancel()  # a waiter that gives up can't cancel the take
        self.needs_release = False  # if so, it is dropped when `keep_for` runs out
        self._cancelled = False
        self._began = time.monotonic()
        self._limit = self._began + MAX_TAKE_SECONDS
        self._deadline = self._limit
        self._sound_until = self._began
        if seconds is not None:
            self.keep_for(seconds)

    @property
    def over(self) -> bool:
        return time.monotonic() >= self._deadline and not self.sounding

    @property
    def sounding(self) -> bool:
        """Whether to end it now might cut a pattern short."""
        return time.monotonic() < min(self._sound_until, self._limit)

    @property
    def cancelled(self) -> bool:
        return self._cancelled or (
            self.needs_release and self.over and self._deadline < self._limit
        )

    @property
    def edit(self) -> Edit:
        """As an undo reports it, when it drops this take."""
        return Edit(f'teach "{self.label}"', 0)

    def wants(self, captured: float) -> bool:
        """Whether a picture of that time belongs to it. A tap takes the first one after it."""
        late = captured > self._deadline + _SLACK_SECONDS and self.recording.begun
        return captured >= self._began - _SLACK_SECONDS and not late

    def keep_for(self, seconds: float) -> None:
        """End this long from now, for holders whose release may never arrive."""
        self._deadline = min(time.monotonic() + seconds, self._limit)

    def hear_sound(self) -> None:
        self._sound_until = min(time.monotonic() + _PAUSE_SECONDS, self._began + _PATTERN_SECONDS)

    def release(self) -> None:
        """End with the next frame, so that even a tap teaches something."""
        self._cancelled = self.cancelled
        self._limit = self._deadline = min(time.monotonic(), self._deadline)

    def cancel(self) -> None:
        self._cancelled = True
        self.release()


class Trigger:
    """A request for one verdict on what comes next."""

    def __init__(self, seconds: float) -> None:
        self.verdict: Future[Verdict] = Future()
        self.verdict.set_running_or_notify_cancel()
        self.answers: list[tuple[Sample, Prediction]] = []
        self._clearest = Clearest[tuple[Reading, Frame | None]]()
        self.asked = time.monotonic()
        self._seconds = seconds
        self._end: float | None = None

    def offer(self, reading: Reading, frame: Frame | None, *, live: bool) -> bool:
        """Returns whether it has now seen enough."""
        sample, prediction = reading.sample, reading.prediction
        if live and sample.time < self.asked:
            return False  # captured before the part arrived
        if self._end is None:
            self._end = (self.asked if live else sample.time) + self._seconds
        if sample.vector is not None and (sample.time <= self._end or not self.answers):
            self._clearest.offer(prediction, (reading, frame))
            if prediction:
                self.answers.append((sample, prediction))
        return sample.time >= self._end

    def evidence(self, verdict: Prediction | None) -> tuple[Reading | None, Frame | None]:
        """What showed the verdict best."""
        first = next(iter(self._clearest.values()), (None, None))
        return self._clearest.get(outcome_of(verdict), first)
