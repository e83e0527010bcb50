"""Evaluating a store for the page. It takes several fits, so all who ask share one."""

import asyncio
from typing import TYPE_CHECKING

from teachbox.live.watcher import Watcher

if TYPE_CHECKING:
    from teachbox.evaluation import Report


class Adviser:
    def __init__(self, watcher: Watcher) -> None:
        self.progress: float | None = None  # from 0 to 1, while it works
        self._watcher = watcher
        self._latest: tuple[object, Report] | None = None  # with what it was about
        self._lock = asyncio.Lock()

    async def report(self) -> "Report":
        async with self._lock:
            return await asyncio.to_thread(self._report)

    def _report(self) -> "Report":
        from teachbox.evaluation import evaluate

        box = self._watcher.box
        about = box.store.latest_change(), self._watcher.region
        if self._latest is None or self._latest[0] != about:
            self.progress = 0.0
            try:
                self._latest = about, evaluate(box, brief=True, on_progress=self._note)
            finally:
                self.progress = None
        return self._latest[1]

    def _note(self, done: int, total: int) -> None:
        self.progress = round(done / total, 2)
