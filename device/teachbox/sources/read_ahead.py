"""Keeping a camera's pictures coming while their reader is busy."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace

from teachbox.sources.base import Arrival, Frame


def read_ahead(source: Iterable[Arrival], on_frame: Callable[[Frame], None]) -> Iterator[Arrival]:
    """The arrivals, less the frames that a newer one has overtaken. `on_frame` gets every frame."""
    waiting: deque[Arrival] = deque()
    changed = threading.Condition()
    ended: Future[None] = Future()

    def offer(arrival: Arrival) -> None:
        with changed:
            last = waiting.pop() if waiting and type(waiting[-1]) is type(arrival) else None
            if isinstance(arrival, Frame):
                on_frame(arrival)
                if isinstance(last, Frame) and not last.continues:
                    arrival = replace(arrival, continues=False)
            waiting.append(arrival)
            changed.notify()

    def read() -> None:
        try:
            for arrival in source:
                offer(arrival)
            ended.set_result(None)
        except Exception as error:
            ended.set_exception(error)
        with changed:
            changed.notify()

    threading.Thread(target=read, name="teachbox-read-ahead", daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: waiting or ended.done())
            if not waiting:
                return ended.result()
            arrival = waiting.popleft()
        yield arrival
