"""One watcher's events on their way to one address."""

import logging
import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Self

import requests

from teachbox.live.backlog import Backlog
from teachbox.live.events import Event, Purged, Sighting
from teachbox.live.messages import message
from teachbox.live.watcher import Watcher
from teachbox.sync.http import cause_of
from teachbox.webhooks.formats import FORMATS, Request
from teachbox.webhooks.settings import WebhookSettings

log = logging.getLogger(__name__)

_MAX_WAITING = 100
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1.0, 30.0
_PASSING_REFUSALS = 408, 429


def attach(settings: WebhookSettings, watchers: Mapping[str, Watcher], stack: ExitStack) -> None:
    chosen = [each for name, each in watchers.items() if name in (settings.watchers or watchers)]
    for name in settings.classes:
        # Asking each watcher also makes it follow the name through renames.
        known = [each.class_list.follow(name) in each.classes for each in chosen]
        if known and not any(known):
            log.warning(
                'The webhook to %s waits for "%s", which is no class yet.', settings.host, name
            )
    for watcher in chosen:
        stack.enter_context(Webhook(watcher, settings))


class Webhook(ExitStack):
    def __init__(self, watcher: Watcher, settings: WebhookSettings) -> None:
        super().__init__()
        self._watcher = watcher
        self._settings = settings
        self._name = f"The webhook of {watcher.name} to {settings.host}"
        self._backlog = Backlog(
            self._name, self._send, limit=_MAX_WAITING, batch=1, closing_seconds=3
        )
        self._closed = threading.Event()
        self._last: dict[tuple[str, str | None], float] = {}  # by type of event and class
        self._purged = -math.inf
        self._trouble: str | None = None

    def __enter__(self) -> Self:
        self.callback(self._closed.set)
        self.enter_context(self._backlog)
        self.callback(self._watcher.subscribe(self._on_event))
        return self

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Purged):
            self._purged = event.unix_time
        fields = message(event)
        if not fields or fields["event_type"] not in self._settings.events:
            return
        about = event.about if isinstance(event, Sighting) else None
        chosen = set(map(self._watcher.class_list.follow, self._settings.classes))
        if isinstance(event, Sighting) and chosen and about not in chosen:
            return
        key, now = (fields["event_type"], about), time.monotonic()
        if now - self._last.get(key, -math.inf) >= self._settings.cooldown:
            self._last[key] = now
            self._backlog.put(event)

    def _send(self, events: Sequence[Event]) -> None:
        for event in events:
            fields = {**(message(event) or {}), "watcher": self._watcher.name}
            jpeg = event.jpeg() if self._settings.picture and isinstance(event, Sighting) else None
            request = FORMATS[self._settings.format](fields, jpeg)
            for attempt in range(self._settings.retries + 1):
                pause = min(_FIRST_RETRY_SECONDS * 2 ** (attempt - 1), _LAST_RETRY_SECONDS)
                if self._closed.wait(pause if attempt else 0) or event.unix_time < self._purged:
                    break
                if self._is_settled_by(request):
                    break

    def _is_settled_by(self, request: Request) -> bool:
        """Send it once, and return whether another try would be of no use."""
        settings = self._settings
        try:
            # Only the address that the config gives gets the picture, and no reply is read.
            with requests.post(
                settings.url,
                request.body,
                headers=request.headers | settings.headers,
                timeout=settings.timeout,
                allow_redirects=False,
                stream=True,
            ) as reply:
                status = reply.status_code
        except (requests.RequestException, ValueError) as error:  # its text quotes the address
            self._note(cause_of(next(iter(error.args), error)))
            return False
        self._note(None if status < 300 else f"it answers with status {status}")
        return status < 500 and status not in _PASSING_REFUSALS

    def _note(self, trouble: str | None) -> None:
        """In the log only, since a fault is an event that might be sent here again."""
        if trouble and trouble != self._trouble:
            log.warning("%s fails: %s.", self._name, trouble)
        elif self._trouble and not trouble:
            log.info("%s works again.", self._name)
        self._trouble = trouble
