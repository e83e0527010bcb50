"""Routes for changing what has been taught. A label never travels in the path."""

import asyncio
from typing import Literal

from aiohttp import web

from teachbox.core.kind import Kind
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.web.api import serialisers
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.requests import Arguments, Label, Target, read_json, read_query

routes = Routes()


class OptionalLabel(Arguments):
    label: str | None = None


class Rename(Label):
    to: str


class Background(Label):
    background: bool


class Inspected(Label):
    inspected: bool


class NewRegion(Arguments):
    region: tuple[float, float, float, float]


@routes("POST", "/classes")
async def add_class(context: WatcherContext, request: web.Request) -> object:
    body, class_list = await read_json(request, OptionalLabel), context.watcher.class_list
    label = class_list.new_label() if body.label is None else check_label(body.label)
    await context.edit(lambda: class_list.add(label))
    return {"label": label}


@routes("POST", "/classes/rename")
async def rename(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, Rename)
    return {"examples": await context.edit(lambda: context.box.rename(body.label, body.to))}


@routes("POST", "/classes/forget")
async def forget_class(context: WatcherContext, request: web.Request) -> object:
    label = check_label((await read_json(request, Label)).label)
    if context.watcher.classes.get(label) == 0 and context.watcher.class_list.is_named(label):
        raise InputError(f'"{label}" is empty, and stays on offer because the config names it.')
    return {"examples": await context.edit(lambda: context.box.forget(label))}


@routes("POST", "/classes/background")
async def set_background(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, Background)
    label = check_label(body.label)
    kind: Kind = "background" if body.background else "ordinary"
    await context.edit(lambda: context.box.set_kind(label, kind))
    return {"background": label in context.watcher.class_list.background}


@routes("POST", "/classes/inspected")
async def set_inspected(context: WatcherContext, request: web.Request) -> object:
    body = await read_json(request, Inspected)
    label = check_label(body.label)
    if not body.inspected and label in context.box.inspector.named():
        raise InputError(f'"{label}" stays inspected, because the config says so.')
    kind: Kind = "inspected" if body.inspected else "ordinary"
    await context.edit(lambda: context.box.set_kind(label, kind))
    inspected = context.watcher.inspected
    return {"inspected": label in inspected, "parts_needed": inspected.get(label, 0)}


@routes("PATCH", "/{kind:takes|examples}/{id}")
async def move(context: WatcherContext, request: web.Request) -> object:
    label = context.label_of(await read_json(request, Target))
    (by, value), within = _selected(request), read_query(request, OptionalLabel).label
    moved = await context.edit(lambda: context.store.move(by, value, label, within=within))
    return {"examples": moved}


@routes("DELETE", "/{kind:takes|examples}/{id}")
async def forget(context: WatcherContext, request: web.Request) -> object:
    within = read_query(request, OptionalLabel).label
    forgotten = await context.edit(lambda: context.store.forget(*_selected(request), within=within))
    return {"examples": forgotten}


@routes("GET", "/undo")
async def preview_undo(context: WatcherContext, request: web.Request) -> object:
    if hold := context.watcher.current_hold:
        return hold.edit._asdict()
    return (await context.edit(lambda: context.box.undo(dry_run=True)))._asdict()


@routes("POST", "/undo")
async def undo(context: WatcherContext, request: web.Request) -> object:
    return (await asyncio.wrap_future(context.watcher.undo()))._asdict()


@routes("GET", "/redo")
async def preview_redo(context: WatcherContext, request: web.Request) -> object:
    return (await context.edit(lambda: context.box.redo(dry_run=True)))._asdict()


@routes("POST", "/redo")
async def redo(context: WatcherContext, request: web.Request) -> object:
    return (await asyncio.wrap_future(context.watcher.redo()))._asdict()


@routes("GET", "/purge")
async def preview_purge(context: WatcherContext, request: web.Request) -> object:
    forgotten = await context.edit(context.box.forgotten)
    classes = [{"label": label, "examples": examples} for label, examples in forgotten.items()]
    return {"examples": sum(forgotten.values()), "classes": classes}


@routes("POST", "/purge")
async def purge(context: WatcherContext, request: web.Request) -> object:
    return {"examples": await context.edit(context.box.purge)}


@routes("PUT", "/region")
async def set_region(context: WatcherContext, request: web.Request) -> object:
    region = Region(*(await read_json(request, NewRegion)).region)
    if context.watcher.medium != "picture":
        raise InputError("Only pictures have a region.")

    def change() -> None:
        context.box.region = region

    await context.edit(change)
    return serialisers.state(context)


def _selected(request: web.Request) -> tuple[Literal["take", "id"], str]:
    return "take" if request.match_info["kind"] == "takes" else "id", request.match_info["id"]
