"""Watching a source from a Python program."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from os import PathLike

from teachbox.box import Box
from teachbox.live.demand import demand_of
from teachbox.live.event_log import log_changes
from teachbox.live.events import Changed, Event
from teachbox.live.watcher import Watcher
from teachbox.sources.opening import open_source
from teachbox.sources.settings import SourceSettings


def watch(
    box: Box,
    source: str | PathLike[str] | None = None,
    *,
    background: Sequence[str] = (),
    settings: SourceSettings | None = None,
) -> Iterator[Changed]:
    """Yield each change of the steady label, until a file ends or the caller stops asking.

    A lost source changes the label to None, and is reopened.
    """
    spec = None if source is None else str(source)
    background = [background] if isinstance(background, str) else background
    changes: deque[Changed] = deque()

    def collect(event: Event) -> None:
        if isinstance(event, Changed):
            changes.append(event)

    with closing(Watcher("default", box, background=background)) as watcher:
        watcher.subscribe(collect)
        watcher.subscribe(log_changes(watcher))
        settings, ask = settings or SourceSettings(), partial(demand_of, [watcher])
        with closing(open_source(spec, watcher.medium, settings, ask)) as opened:
            for arrival in opened:
                watcher.process(arrival, live=opened.live)
                while changes:
                    yield changes.popleft()
    yield from changes
