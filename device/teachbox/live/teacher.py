"""Takes that are taught from a live stream."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

from teachbox.box import Box
from teachbox.core.labels import check_label
from teachbox.errors import InputError, TeachboxError
from teachbox.live.events import Event, Fault, TakeBegan, TakeEnded
from teachbox.live.requests import Hold
from teachbox.pipeline.base import Sample
from teachbox.pipeline.teaching import Recording
from teachbox.sources.base import Frame
from teachbox.store import Take


class Teacher:
    """Records one take at a time, and saves it on the writer's thread while frames keep flowing."""

    def __init__(
        self, box: Box, writer: Executor, emit: Callable[[Event], None], *, rotate: bool
    ) -> None:
        self.current: Hold | None = None
        self._box = box
        self._writer = writer
        self._emit = emit
        self._rotate = rotate
        self._lock = threading.Lock()

    def begin(self, label: str, seconds: float | None) -> Hold:
        recording = Recording(self._box.modality, self._box.region, pressed=True)
        hold = Hold(check_label(label), recording, seconds, self._box.store.renames(label))
        with self._lock:
            if self.current:
                raise InputError(f'"{self.current.label}" is being taught; wait until that ends.')
            self.current = hold
        self._emit(TakeBegan(hold.label))
        return hold

    def feed(self, frame: Frame, samples: Sequence[Sample] = (), *, lags: bool = False) -> None:
        """`samples` are the watcher's, of this frame. If its model `lags`, the frame may be old."""
        if (hold := self.current) is None:
            return
        recording, is_picture = hold.recording, frame.data.ndim == 3
        if not lags or hold.wants(frame.time):
            # The first is embedded anew, as a still scene's sample may be from before the press.
            if is_picture and recording.begun and samples and samples[0].region == recording.region:
                recording.offer(samples)
            else:
                recording.feed(frame)
        if any(sample.sounding for sample in samples):
            hold.hear_sound()
        if hold.over and recording.begun:
            self.end()

    def end(self, *, cancel: bool = False) -> Hold | None:
        """Save or drop the current take, and return it, if there is one."""
        with self._lock:  # so that an undo which finds no take queues behind its saving
            hold, self.current = self.current, None
            if hold:
                if cancel:
                    hold.cancel()
                hold.release()
                self._writer.submit(self._conclude, hold)
        return hold

    def _save(self, label: str, recording: Recording) -> Take | None:
        if not (samples := recording.finish()):
            nothing = "heard" if self._box.store.model.medium == "sound" else "seen"
            raise InputError(f'Nothing was {nothing}, so "{label}" was not taught.')
        return self._box.teach_samples(label, samples, recording.region, rotate=self._rotate)

    def _conclude(self, hold: Hold) -> None:
        try:
            label = hold.renames.current(hold.label)
            take = None if hold.cancelled else self._save(label, hold.recording)
        except Exception as error:
            self._emit(Fault(str(error) if isinstance(error, TeachboxError) else repr(error)))
            self._emit(TakeEnded(hold.label, None))
            hold.saved.set_exception(error)
        else:
            self._emit(TakeEnded(hold.label, take))
            hold.saved.set_result(take)
