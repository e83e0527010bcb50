"""Routes for teaching from the source: holds, timed takes and remembered moments."""

import asyncio
import secrets
import time
from typing import Annotated

from aiohttp import web
from msgspec import Meta

from teachbox.errors import SourceError
from teachbox.live.recent import Moment
from teachbox.live.requests import MAX_TAKE_SECONDS, Hold
from teachbox.media.previews import picture_of
from teachbox.store import Take
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.explanations import explain
from teachbox.web.api.requests import Arguments, Label, Target, read_json, read_query

LEASE_SECONDS = 1.5  # a hold outlives its last heartbeat by this much
LATE_SECONDS = 1.0  # after which something else may be in view

routes = Routes()


class TimedTake(Label):
    seconds: Annotated[float, Meta(ge=0, le=MAX_TAKE_SECONDS)] | None = None


class Press(Target):
    sent: float | None = None  # by the device's clock
    needs_release: bool = False


class Release(Arguments):
    cancel: bool = False


@routes("POST", "/takes")
async def timed_take(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, TimedTake)
    seconds = context.watcher.take_seconds if body.seconds is None else body.seconds
    return await _saved(context.watcher.hold(body.label, seconds))


@routes("POST", "/holds")
async def press(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, Press)
    if body.sent is not None and time.monotonic() - body.sent > LATE_SECONDS:
        raise web.HTTPRequestTimeout(text="The network was too slow, so nothing was taught.")
    hold = context.watcher.hold(context.label_of(body), LEASE_SECONDS)
    hold.needs_release = body.needs_release
    context.held = secrets.token_hex(8), hold
    return {"id": context.held[0]}


@routes("PUT", "/holds/{id}")
async def heartbeat(context: WatcherContext, request: web.Request) -> object:
    hold = _hold(context, request)
    if not hold.over:
        hold.keep_for(LEASE_SECONDS)
    over = hold is not context.watcher.current_hold or hold.over
    return {"over": over, "sounding": hold.sounding}


@routes("DELETE", "/holds/{id}")
async def release(context: WatcherContext, request: web.Request) -> object:
    hold = _hold(context, request)
    if read_query(request, Release).cancel:
        hold.cancel()
    hold.release()
    return await _saved(hold)


@routes("GET", "/moments", watching=True)
async def moments(context: WatcherContext, request: web.Request) -> object:
    return serialisers.moments(context)


@routes("POST", "/moments")
async def remember_now(context: WatcherContext, request: web.Request) -> object:
    reading = context.watcher.latest
    if context.watcher.lost or reading is None:
        raise SourceError(context.watcher.lost or "Nothing has been seen or heard yet.")
    return serialisers.moment(context, context.moments.keep("asked", reading))


@routes("GET", "/moments/{id}")
async def why(context: WatcherContext, request: web.Request) -> object:
    moment = _moment(context, request)
    reasons = await asyncio.to_thread(explain, context.store, moment.reading.prediction)
    return reasons | serialisers.moment(context, moment)


@routes("GET", "/moments/{id}/picture", watching=True)
async def moment_picture(context: WatcherContext, request: web.Request) -> object:
    jpeg = await asyncio.to_thread(picture_of, _moment(context, request).reading.sample.data)
    return web.Response(body=jpeg, content_type="image/jpeg")


@routes("GET", "/moments/{id}/media", watching=True)
async def moment_media(context: WatcherContext, request: web.Request) -> object:
    modality = context.box.modality
    media = await asyncio.to_thread(modality.encode, _moment(context, request).reading.sample)
    return web.Response(body=media, content_type=modality.media_type)


@routes("POST", "/moments/{id}/teach")
async def teach_moment(context: WatcherContext, request: web.Request) -> object:
    label = context.label_of(await read_json(request, Target))

    def teach() -> Take | None:
        moment = _moment(context, request)  # on the writer's thread, so a double tap teaches once
        samples, rotate = [moment.reading.sample], context.watcher.rotate
        take = context.box.teach_samples(label, samples, moment.region, rotate=rotate)
        context.moments.drop(moment)
        return take

    return {"take": serialisers.take(await context.edit(teach))}


async def _saved(hold: Hold) -> object:
    return {"take": serialisers.take(await asyncio.wrap_future(hold.saved))}


def _hold(context: WatcherContext, request: web.Request) -> Hold:
    if context.held is None or context.held[0] != request.match_info["id"]:
        raise web.HTTPNotFound(text="That hold has ended.")
    return context.held[1]


def _moment(context: WatcherContext, request: web.Request) -> Moment:
    if moment := context.moments.find(request.match_info["id"]):
        return moment
    raise web.HTTPNotFound(text="That moment is no longer remembered.")
