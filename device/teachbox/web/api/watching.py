"""Routes for watching: the state, the event stream, the picture, triggers and a phone's frames."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from teachbox.core.arrays import SAMPLE_RATE
from teachbox.live.events import Changed, ClassesChanged, Event, Reading, Sighting, Verdict
from teachbox.sources.pushed import PushedSource
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.files import one_file
from teachbox.web.api.requests import (
    MEGABYTE,
    Arguments,
    hang_up,
    read_body,
    read_json,
    read_query,
    with_timeout,
)

MAX_FRAME_BYTES = 4 * MEGABYTE
MAX_VIEWERS = 32

_TICK_SECONDS = 1 / 15
_PING_SECONDS = 2.0
_MAX_BACKLOG = 1000

routes = Routes()


class Seen(Arguments):
    after: int | None = None


class Sender(Arguments):
    sender: str = ""
    live: bool = False
    rate: Annotated[int, Meta(ge=8_000, le=192_000)] = SAMPLE_RATE


class TriggerDuration(Arguments):
    seconds: Annotated[float, Meta(ge=0, le=10)] | None = None


@routes("GET", "", watching=True)
async def state(context: WatcherContext, request: web.Request) -> object:
    return serialisers.state(context)


@routes("GET", "/frame", watching=True)
async def frame(context: WatcherContext, request: web.Request) -> object:
    number, jpeg = await context.preview.after(read_query(request, Seen).after)
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"Frame": str(number)})


@routes("POST", "/frame")
async def push(context: WatcherContext, request: web.Request) -> object:
    query = read_query(request, Sender)
    if isinstance(source := context.source, PushedSource) and not query.live:
        file = await one_file(request)
        verdict = await context.run_heavy(lambda: context.watcher.judge(source.decode(file)))
        return await _once_written(context, verdict)
    body = await read_body(request, MAX_FRAME_BYTES)
    await asyncio.to_thread(context.browser_source.push, query.sender, body, query.rate)
    reading = context.watcher.reading
    return reading and serialisers.reading(reading)


@routes("POST", "/trigger")
async def trigger(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, TriggerDuration)
    verdict = await asyncio.wrap_future(context.watcher.trigger(body.seconds))
    return await _once_written(context, verdict)


async def _once_written(context: WatcherContext, verdict: Verdict) -> object:
    await context.history_written()
    return serialisers.verdict(verdict)


@routes("GET", "/events", watching=True)
async def events(context: WatcherContext, request: web.Request) -> object:
    if context.viewers >= MAX_VIEWERS:
        raise web.HTTPServiceUnavailable(text=f"{MAX_VIEWERS} viewers are already watching.")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    stream = _EventStream(context)
    unsubscribe = context.watcher.subscribe(stream.on_event)
    context.viewers += 1
    try:
        await response.prepare(request)
        while request.transport and not stream.overflowed:
            if messages := stream.collect():
                await with_timeout(response.write(messages))
            if context.closing:  # only now, so that the last take and verdicts are sent
                break
            await asyncio.sleep(_TICK_SECONDS)
    except (TimeoutError, ConnectionError):
        hang_up(request)
    finally:
        context.viewers -= 1
        unsubscribe()
    return response


class _EventStream:
    """What one viewer has yet to be sent. The live loop only appends, so it never waits."""

    def __init__(self, context: WatcherContext) -> None:
        self._context = context
        self._events: deque[Event] = deque(maxlen=_MAX_BACKLOG)
        self._quiet_facts: object = None
        self._reading: Reading | None = None
        self._moments = -1
        self._last_sent = 0.0

    @property
    def overflowed(self) -> bool:
        return len(self._events) == _MAX_BACKLOG

    def on_event(self, event: Event) -> None:
        if not isinstance(event, Reading | Sighting):  # of readings, only the newest is sent
            self._events.append(event)

    def collect(self) -> bytes:
        messages = list(self._messages())
        if messages or time.monotonic() - self._last_sent >= _PING_SECONDS:
            self._last_sent = time.monotonic()
            messages = messages or [("ping", {})]
        return b"".join(
            b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(data))
            for name, data in messages
        )

    def _messages(self) -> Iterator[tuple[str, object]]:
        context, watcher, moments = self._context, self._context.watcher, self._context.moments
        pending = [self._events.popleft() for _ in range(len(self._events))]
        facts = watcher.lost, watcher.stood_in_for, context.adviser.progress  # that give no event
        only_answers = all(isinstance(each, Changed | Verdict) for each in pending)
        if facts != self._quiet_facts or not only_answers:
            self._quiet_facts = facts
            yield "state", serialisers.state(context)
        yield from filter(None, map(serialisers.event, pending))
        if (reading := watcher.reading) and reading is not self._reading:
            self._reading = reading
            yield "reading", serialisers.reading(reading)
        edited = any(isinstance(each, ClassesChanged) for each in pending)
        if moments.revision != self._moments or edited:
            self._moments = moments.revision
            yield "moments", serialisers.moments(context)
