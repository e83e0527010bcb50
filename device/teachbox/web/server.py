"""The page and its API, served from a thread of their own."""

import asyncio
import errno
import logging
import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from aiohttp import web
from msgspec.structs import replace

from teachbox.errors import ConfigError
from teachbox.live.history_writer import HistoryWriter
from teachbox.live.runner import Runner
from teachbox.web.addresses import own_names, public_address
from teachbox.web.api import editing, files, gallery, history, serialisers, sync, teaching, watching
from teachbox.web.api.context import WatcherContext
from teachbox.web.api.requests import add_clock, json_errors, reply
from teachbox.web.auth import add_safety_headers, guard
from teachbox.web.credentials import Credentials
from teachbox.web.login_link import Site, announced
from teachbox.web.monitoring import Monitor
from teachbox.web.origins import Origins
from teachbox.web.settings import DEFAULT_PORT, WebSettings

_STATIC = Path(__file__).with_name("static")
_SPARE_PORTS = 10  # tried in order, so that a second run's link stays the same too

# aiohttp quotes a malformed request when it logs one, and that may hold the token.
_SILENT_LOG = logging.Logger("teachbox.web.http", logging.CRITICAL)


@contextmanager
def serve(
    runner: Runner,
    settings: WebSettings,
    state_folder: Path,
    histories: Mapping[str, HistoryWriter] = {},
    *,
    demo: bool = False,
) -> Iterator[Site]:
    """Serve until the block ends. The token and certificate are kept in `state_folder`."""
    credentials = Credentials(state_folder, demo=demo)
    tls = credentials.tls_context(settings) if settings.secure else None
    with ExitStack() as stack:
        listener = stack.enter_context(closing(_listen(settings)))
        settings = replace(settings, port=listener.getsockname()[1])
        app = stack.enter_context(application(runner, settings, credentials, histories))
        stack.enter_context(_running(app, listener, tls))
        stack.enter_context(announced(settings, credentials))
        yield Site(public_address(settings), credentials.serving_token)


@contextmanager
def application(
    runner: Runner,
    settings: WebSettings,
    credentials: Credentials,
    histories: Mapping[str, HistoryWriter] = {},
) -> Iterator[web.Application]:
    contexts = [
        WatcherContext(each, loop.source, histories.get(each.name))
        for loop in runner.loops
        for each in loop.watchers
    ]
    monitor = Monitor(runner, contexts)

    async def page(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def watchers(request: web.Request) -> web.Response:
        return reply([serialisers.state(context) for context in contexts])

    async def end_streams(app: web.Application) -> None:
        for context in contexts:
            context.closing = True

    origins, watchable = Origins(settings), set[web.AbstractRoute]()
    check = guard(credentials, own_names(settings), origins, watchable)
    app = web.Application(middlewares=[json_errors, check])
    app.on_response_prepare.extend([add_safety_headers, add_clock, origins.add_headers])
    app.on_shutdown.append(end_streams)
    app.router.add_get("/", page)
    app.router.add_static("/static", _STATIC)
    app.router.add_get("/health", monitor.health)
    watchable.add(app.router.add_get("/metrics", monitor.metrics))
    watchable.add(app.router.add_get("/api/watchers", watchers))
    with ExitStack() as subscriptions:
        for context in contexts:
            for api in watching, teaching, editing, gallery, history, files, sync:
                watchable |= api.routes.mount(app.router, context)
            app.router.add_post(f"/sync/{context.watcher.name}", partial(sync.answer_peer, context))
            count = partial(monitor.on_event, context.watcher.name)
            for listener in context.moments.on_event, context.preview.on_event, count:
                subscriptions.callback(context.watcher.subscribe(listener))
        yield app


def _listen(settings: WebSettings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    ports = [*range(DEFAULT_PORT, DEFAULT_PORT + _SPARE_PORTS), 0] if port is None else [port]
    for port in ports:
        try:
            return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
        except OSError as error:
            trouble = str(error.strerror).partition(" (")[0]
            if error.errno != errno.EADDRINUSE:
                break
    raise ConfigError(
        f"The page can't be served on {host}, port {port}: {trouble}; "
        "change `host` or `port` under [web] in the config, or pass --no-web."
    )


@contextmanager
def _running(
    app: web.Application, listener: socket.socket, tls: ssl.SSLContext | None
) -> Iterator[None]:
    ended: Future[None] = Future()

    async def run() -> None:
        runner = web.AppRunner(
            app,
            access_log=None,
            logger=_SILENT_LOG,
            auto_decompress=False,
            keepalive_timeout=75,
            shutdown_timeout=0.5,
        )
        await runner.setup()
        await web.SockSite(runner, listener, ssl_context=tls).start()
        await asyncio.wrap_future(ended)
        await runner.cleanup()

    thread = threading.Thread(target=asyncio.run, args=[run()], name="teachbox-web", daemon=True)
    thread.start()  # early callers wait in the queue of the socket, which is listening already
    try:
        yield
    finally:
        ended.set_result(None)
        thread.join()
