"""A source that is missing at the start, as on an appliance whose camera is unplugged."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing

from teachbox.errors import SourceError
from teachbox.sources.base import Arrival, MissingFrame, Source


class DeferredSource:
    """Stands in for a device that is not there yet, and becomes it once it is."""

    live = True

    def __init__(self, name: str, open_source: Callable[[], Source]) -> None:
        self.name = name
        self._open = open_source
        self._source: Source | None = None
        self._closed = threading.Event()

    def __iter__(self) -> Iterator[Arrival]:
        while self._source is None:
            try:
                self._source = self._open()
            except SourceError as error:
                for _ in range(6):  # looking for devices is costly, saying so is not
                    yield MissingFrame(str(error))
                    if self._closed.wait(0.5):
                        return
        with closing(self._source):
            if not self._closed.is_set():
                yield from self._source

    def close(self) -> None:
        self._closed.set()
        if self._source:
            self._source.close()
