"""A watcher that serves the page, and viewers to load it."""

import asyncio
import multiprocessing
import time
from contextlib import contextmanager
from itertools import cycle

import aiohttp

from teachbox.demo.source import DemoSource
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.web.server import serve
from teachbox.web.settings import WebSettings
from tools.kit.waiting import wait_for_frames

API = "api/watchers/bench"
VIEWERS = 5
FPS = 15


@contextmanager
def running(box, frames, fps):
    watcher = Watcher("bench", box)
    runner = Runner(
        [SourceLoop(DemoSource((frame, 1 / fps) for frame in cycle(frames)), [watcher])]
    )
    with serve(runner, WebSettings(port=0), box.store.folder.parent) as site, runner:
        runner.start()
        wait_for_frames(watcher, 2)
        yield watcher, site


def _watch(site, pictures):
    """Viewers that ask for what the page asks for. They run in a process of their own."""

    async def read_events(session):
        async with session.get(f"{API}/events") as stream:
            async for _ in stream.content.iter_any():
                pass

    async def read_frames(session):
        after = 0
        while True:
            async with session.get(f"{API}/frame?after={after}") as reply:
                await reply.read()
            if reply.ok:
                after = reply.headers["Frame"]
                pictures.value += 1
            else:  # the source is lost
                await asyncio.sleep(0.1)

    async def view():
        headers = {"Authorization": f"Bearer {site.token}"}
        async with aiohttp.ClientSession(
            site.address, headers=headers, timeout=aiohttp.ClientTimeout()
        ) as session:
            await asyncio.gather(*(read(session) for read in (read_events, read_frames) * VIEWERS))

    asyncio.run(view())


@contextmanager
def viewers(site):
    processes = multiprocessing.get_context("spawn")
    pictures = processes.Value("l", 0)
    process = processes.Process(target=_watch, args=(site, pictures))
    process.start()
    try:
        while process.is_alive() and not pictures.value:
            time.sleep(0.05)
        yield pictures
    finally:
        process.terminate()
        process.join()
