"""What the server keeps for each watcher, and the routes that every watcher has."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias, TypeVar

from aiohttp import web

from teachbox.core.labels import check_label
from teachbox.errors import InputError
from teachbox.live.history_writer import HistoryWriter
from teachbox.live.recent import Moments
from teachbox.live.requests import Hold
from teachbox.live.watcher import Watcher
from teachbox.sources.base import Source
from teachbox.store.renames import Renames
from teachbox.web.adviser import Adviser
from teachbox.web.api.requests import Target, reply
from teachbox.web.browser_source import BrowserSource
from teachbox.web.preview import Preview

T = TypeVar("T")

_HISTORY_SECONDS = 2.0
_MOST_UPLOADS = 16


class WatcherContext:
    """Used only on the server's thread."""

    def __init__(self, watcher: Watcher, source: Source, history: HistoryWriter | None) -> None:
        self.watcher = watcher
        self.source = source
        self.history = history
        self.box = watcher.box
        self.store = watcher.box.store
        self.preview = Preview(watcher)
        self.moments = Moments(watcher)
        self.browser_source = BrowserSource(watcher)
        self.held: tuple[str, Hold] | None = None  # the latest hold, and its id
        self.adviser = Adviser(watcher)
        self.viewers = 0
        self.closing = False
        self._uploads: dict[str, Renames] = {}
        self._heavy = asyncio.Semaphore(2)  # decoded photos are large, and threads are few

    async def run_heavy(self, work: Callable[[], T]) -> T:
        async with self._heavy:
            return await asyncio.to_thread(work)

    async def history_written(self) -> None:
        """Wait until the events so far are on disk, but not for a disk that hangs."""
        if self.history:
            await asyncio.wait(
                [asyncio.wrap_future(self.history.written)], timeout=_HISTORY_SECONDS
            )

    async def edit(self, change: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.watcher.edit(change))

    async def renames_during(self, upload: str | None) -> Renames:
        """Since an upload's first batch began, as the later ones still use the names of then."""
        renames = self._uploads.pop(upload or "", None)
        renames = renames or await asyncio.to_thread(self.store.renames)
        if upload:
            self._uploads = dict([*self._uploads.items(), (upload, renames)][-_MOST_UPLOADS:])
        return renames

    def label_of(self, target: Target) -> str:
        label = check_label(target.label)
        if not target.create and label not in self.watcher.classes:
            raise InputError(f'There is no class "{label}" any more.')
        return label


WatcherHandler: TypeAlias = Callable[[WatcherContext, web.Request], Awaitable[object]]


class Routes:
    """Routes under /api/watchers/NAME. A handler returns a response, or a value to send as JSON."""

    def __init__(self) -> None:
        self._routes: list[tuple[str, str, WatcherHandler, bool]] = []

    def __call__(
        self, method: str, path: str, *, watching: bool = False
    ) -> Callable[[WatcherHandler], WatcherHandler]:
        """`watching` opens the route to the watching token."""

        def register(handler: WatcherHandler) -> WatcherHandler:
            self._routes.append((method, path, handler, watching))
            return handler

        return register

    def mount(self, router: web.UrlDispatcher, context: WatcherContext) -> set[web.AbstractRoute]:
        """Returns those that are open to the watching token."""

        async def respond(handler: WatcherHandler, request: web.Request) -> web.StreamResponse:
            result = await handler(context, request)
            return result if isinstance(result, web.StreamResponse) else reply(result)

        prefix = f"/api/watchers/{context.watcher.name}"
        added = {
            router.add_route(method, prefix + path, partial(respond, handler)): watching
            for method, path, handler, watching in self._routes
        }
        return {route for route, watching in added.items() if watching}
