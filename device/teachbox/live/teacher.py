"""Takes that are taught from a live stream."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from teachbox.box import Box
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError, TeachboxError
from teachbox.live.events import Event, Fault, TakeBegan, TakeEnded
from teachbox.live.requests import Hold
from teachbox.pipeline.base import Sample
from teachbox.pipeline.teaching import MAX_COUNTED_BURSTS, Recording, make_burst
from teachbox.sources.base import Frame
from teachbox.store import Take


class Teacher:
    """Records one take at a time, and saves it on its own thread while frames keep flowing."""

    def __init__(self, box: Box, emit: Callable[[Event], None], *, rotate: bool) -> None:
        self.current: Hold | None = None
        self.writer = ThreadPoolExecutor(1, thread_name_prefix="teachbox-writer")
        self._box = box
        self._emit = emit
        self.rotate = rotate
        self._lock = threading.Lock()

    def begin(self, label: str, seconds: float | None) -> Hold:
        recording = Recording(self._box.modality, self._box.region, pressed=True)
        hold = Hold(check_label(label), recording, seconds)
        with self._lock:
            if self.current:
                raise InputError(f'"{self.current.label}" is being taught; wait until that ends.')
            self.current = hold
        self._emit(TakeBegan(label))
        return hold

    def feed(self, frame: Frame) -> None:
        if hold := self.current:
            hold.recording.feed(frame)
            if hold.over:
                self.end()

    def end(self) -> None:
        """Save what the current take has, if there is one."""
        with self._lock:
            hold, self.current = self.current, None
        if hold:
            self.writer.submit(self._conclude, hold)

    def save(self, label: str, samples: Sequence[Sample], region: Region) -> Take | None:
        if not samples:
            nothing = "heard" if self._box.store.model.medium == "sound" else "seen"
            raise InputError(f'Nothing was {nothing}, so "{label}" was not taught.')
        known = self._box.store.count_bursts(label, up_to=MAX_COUNTED_BURSTS)
        burst = make_burst(self._box.modality, samples, known=known, rotate=self.rotate)
        return self._box.add(label, [burst], region)

    def close(self) -> None:
        self.end()
        self.writer.shutdown()

    def _conclude(self, hold: Hold) -> None:
        recording, take = hold.recording, None
        try:
            if not hold.cancelled:
                take = self.save(hold.label, recording.finish(), recording.region)
        except Exception as error:
            self._emit(Fault(str(error) if isinstance(error, TeachboxError) else repr(error)))
            self._emit(TakeEnded(hold.label, None))
            hold.saved.set_exception(error)
        else:
            self._emit(TakeEnded(hold.label, take))
            hold.saved.set_result(take)
