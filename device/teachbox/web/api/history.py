"""Routes for the history: pages of it, counts, CSV, and teaching from it."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from aiohttp import web
from msgspec import Meta

from teachbox.bulk.teach_entry import teach_entry
from teachbox.core.sightings import SightingType
from teachbox.media.previews import picture_of_clip
from teachbox.store.history import erasing, reading
from teachbox.store.history.reading import Period, Row
from teachbox.store.history.selection import Selection, parse_id
from teachbox.store.history.table import csv_lines
from teachbox.store.history.writing import Media
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.explanations import explain_media
from teachbox.web.api.requests import Arguments, Target, download, read_json, read_query

routes = Routes()


class Filter(Arguments):
    label: str | None = None
    event_type: SightingType | None = None
    since: str | None = None
    until: str | None = None
    format: Literal["json", "csv"] = "json"


class Page(Filter):
    limit: Annotated[int, Meta(ge=1, le=1000)] | None = None
    before: str | None = None


class Counted(Filter):
    by: Period = "day"


@routes("GET", "/history", watching=True)
async def entries(context: WatcherContext, request: web.Request) -> object:
    query = read_query(request, Page)
    selection = await _selection(context, query)
    if query.before:
        selection = replace(selection, end=min(selection.end, parse_id(query.before)))
    if query.format == "csv":
        rows = islice(reading.entries(context.store, selection), query.limit)
        return await _csv(context, request, reading.ENTRY_FIELDS, rows)
    limit = query.limit or 50
    found = await asyncio.to_thread(reading.page, context.store, selection, limit + 1)
    following = found[limit - 1]["id"] if len(found) > limit else None
    return {"enabled": context.history is not None, "entries": found[:limit], "next": following}


@routes("GET", "/history/counts", watching=True)
async def counts(context: WatcherContext, request: web.Request) -> object:
    query = read_query(request, Counted)
    selection = await _selection(context, query)
    rows = await asyncio.to_thread(reading.counts, context.store, selection, query.by)
    return (
        await _csv(context, request, reading.COUNT_FIELDS, rows) if query.format == "csv" else rows
    )


@routes("GET", "/history/{id}", watching=True)
async def entry(context: WatcherContext, request: web.Request) -> Row:
    await context.history_written()
    found = await asyncio.to_thread(reading.entry, context.store, _id(request))
    if found is None:
        raise web.HTTPNotFound(text="There is no such entry; it may have expired.")
    return found


@routes("GET", "/history/{id}/picture", watching=True)
async def picture(context: WatcherContext, request: web.Request) -> object:
    kept = await _media(context, request)
    jpeg = kept.frame or kept.sample
    if context.watcher.medium == "sound":
        jpeg = await asyncio.to_thread(picture_of_clip, kept.sample)
    return web.Response(body=jpeg, content_type="image/jpeg")


@routes("GET", "/history/{id}/media", watching=True)
async def media(context: WatcherContext, request: web.Request) -> object:
    kept = await _media(context, request)
    return web.Response(body=kept.sample, content_type=context.box.modality.media_type)


@routes("GET", "/history/{id}/why")
async def why(context: WatcherContext, request: web.Request) -> object:
    kept = await _media(context, request)
    return await context.run_heavy(lambda: explain_media(context.box, kept.sample))


@routes("POST", "/history/{id}/teach")
async def teach(context: WatcherContext, request: web.Request) -> object:
    label, rotate = context.label_of(await read_json(request, Target)), context.watcher.rotate
    await entry(context, request)
    await context.edit(lambda: teach_entry(context.box, _id(request), label, rotate=rotate))
    return await entry(context, request)


@routes("DELETE", "/history/{id}")
async def erase(context: WatcherContext, request: web.Request) -> object:
    erased = await entry(context, request)
    await asyncio.to_thread(erasing.erase, context.store.folder, _id(request))
    return erased


@routes("DELETE", "/history")
async def clear(context: WatcherContext, request: web.Request) -> object:
    read_query(request, Arguments)  # a filter must not pass for one that is obeyed
    await context.history_written()
    await asyncio.to_thread(erasing.clear, context.store.folder)
    return {}


def _id(request: web.Request) -> int:
    return parse_id(request.match_info["id"])


async def _selection(context: WatcherContext, query: Filter) -> Selection:
    await context.history_written()
    name = context.watcher.name
    return Selection.parse(name, query.label, query.event_type, query.since, query.until)


async def _media(context: WatcherContext, request: web.Request) -> Media:
    await context.history_written()
    if kept := await asyncio.to_thread(reading.media, context.store, _id(request)):
        return kept
    raise web.HTTPNotFound(text="No picture or clip is kept for that entry.")


async def _csv(
    context: WatcherContext, request: web.Request, columns: Sequence[str], rows: Iterable[Row]
) -> web.StreamResponse:
    lines = csv_lines(columns, rows)
    chunks = iter(lambda: "".join(islice(lines, 1000)).encode(), b"")
    name = f"{context.watcher.name}-history.csv"
    return await download(request, name, chunks, "text/csv; charset=utf-8")
