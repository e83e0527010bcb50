"""Routes by which examples leave and arrive: backup, restore, and calls from paired devices."""

import asyncio
import tempfile
from contextlib import closing
from functools import partial

from aiohttp import web

from teachbox.errors import InputError, ModelError
from teachbox.sync.backup import export_chunks, import_bundle
from teachbox.sync.peer import server
from teachbox.sync.peer.protocol import MAX_MESSAGE_BYTES
from teachbox.web.api.context import Routes, WatcherContext
from teachbox.web.api.requests import MEGABYTE, chunks, download, read_body, save

MAX_BACKUP_BYTES = 4096 * MEGABYTE

routes = Routes()


@routes("GET", "/backup")
async def backup(context: WatcherContext, request: web.Request) -> object:
    with closing(export_chunks(context.store)) as bundle:
        return await download(request, f"{context.watcher.name}.teachbox", bundle)


@routes("POST", "/restore")
async def restore(context: WatcherContext, request: web.Request) -> object:
    # Beside the store, since /tmp may be in memory.
    with tempfile.TemporaryFile(dir=context.store.folder) as file:
        await save(chunks(request, MAX_BACKUP_BYTES, request.content.readany), file)
        file.seek(0)
        merge = partial(import_bundle, context.store, file, "that was sent", restore=True)
        before = await asyncio.to_thread(context.store.labels)
        try:
            examples = await context.run_heavy(merge)
        except ModelError as error:  # the sender's mistake, not the device's
            raise InputError(str(error)) from None
    await asyncio.to_thread(context.watcher.refresh)
    after = await asyncio.to_thread(context.store.labels)
    return {
        "examples": examples,
        "added": len(after.keys() - before.keys()),
        "relabelled": sum(after.get(id, label) != label for id, label in before.items()),
        "forgotten": len(before.keys() - after.keys()),
    }


async def answer_peer(context: WatcherContext, request: web.Request) -> web.Response:
    message = await read_body(request, MAX_MESSAGE_BYTES)
    store, settings = context.store, context.watcher.sync_settings
    return web.Response(body=await asyncio.to_thread(server.answer, store, settings, message))
