"""Routes for looking at what has been taught, a page at a time."""

import asyncio
from dataclasses import astuple
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from aiohttp import web
from msgspec import Meta

from teachbox.media.previews import picture_of_clip
from teachbox.store import Store
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.explanations import explain_media, still_taught
from teachbox.web.api.requests import Arguments, read_query

if TYPE_CHECKING:
    from teachbox.evaluation import Report

_MOST_SUSPECTS = 100

routes = Routes()


class Page(Arguments):
    limit: Annotated[int, Meta(ge=1, le=200)] = 20
    offset: Annotated[int, Meta(ge=0, le=2**31)] = 0


class PageOfClass(Page, kw_only=True):
    label: str


class PageOfTake(Page):
    label: str | None = None


@routes("GET", "/takes")
async def takes(context: WatcherContext, request: web.Request) -> object:
    page = read_query(request, PageOfClass)
    found = await asyncio.to_thread(
        context.store.takes, page.label, limit=page.limit, offset=page.offset
    )
    return list(map(serialisers.take, found))


@routes("GET", "/takes/{id}")
async def examples(context: WatcherContext, request: web.Request) -> object:
    page, take = read_query(request, PageOfTake), request.match_info["id"]
    found = await asyncio.to_thread(
        context.store.examples, take, label=page.label, limit=page.limit, offset=page.offset
    )
    return list(map(serialisers.example, found))


@routes("GET", "/examples/{id}")
async def example(context: WatcherContext, request: web.Request) -> object:
    def describe() -> object:
        if (found := context.store.example(request.match_info["id"])) is None:
            raise web.HTTPNotFound(text="That example has been forgotten.")
        reasons = explain_media(context.box, context.store.media(found.id))
        return serialisers.example(found) | {"likeliest": reasons["likeliest"]}

    return await context.run_heavy(describe)


@routes("GET", "/examples/{id}/media")
async def media(context: WatcherContext, request: web.Request) -> object:
    kept = await asyncio.to_thread(_media, context.store, request.match_info["id"])
    return web.Response(body=kept, content_type=context.box.modality.media_type)


@routes("GET", "/examples/{id}/picture")
async def picture(context: WatcherContext, request: web.Request) -> object:
    jpeg = await asyncio.to_thread(_picture, context.store, request.match_info["id"])
    return web.Response(body=jpeg, content_type="image/jpeg")


@routes("GET", "/regions")
async def regions(context: WatcherContext, request: web.Request) -> object:
    taught = await asyncio.to_thread(context.store.regions)
    return [{"region": astuple(region), "examples": count} for region, count in taught.items()]


@routes("GET", "/advice")
async def advice(context: WatcherContext, request: web.Request) -> object:
    report = await context.adviser.report()
    suspects = await asyncio.to_thread(_suspects, context.store, report)
    return {"summary": report.summary, "advice": report.advice, "suspects": suspects}


def _suspects(store: Store, report: "Report") -> list[serialisers.Json]:
    from teachbox.evaluation.suspect_takes import by_take

    sizes = dict(islice(by_take(store, report.suspects), _MOST_SUSPECTS))
    by_id = {suspect.id: size for suspect, size in sizes.items()}
    return [each | {"examples": by_id[str(each["id"])]} for each in still_taught(store, sizes)]


def _media(store: Store, example: str) -> bytes:
    if kept := store.media(example):
        return kept
    raise web.HTTPNotFound(text="No picture or clip is kept for that example.")


def _picture(store: Store, example: str) -> bytes:
    kept = _media(store, example)
    return kept if store.model.medium == "picture" else picture_of_clip(kept)
