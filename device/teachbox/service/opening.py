"""From a watcher's settings to its box."""

from teachbox.box import Box
from teachbox.config import Config, WatcherSettings
from teachbox.extractors.weights import Progress


def open_box(config: Config, watcher: WatcherSettings, on_download: Progress | None) -> Box:
    return Box(
        config.store_of(watcher),
        watcher.model,
        rule=watcher.rule,
        segments=watcher.segments,
        k=watcher.k,
        sensitivity=watcher.sensitivity,
        region=watcher.region,
        inspect=watcher.inspect,
        on_download=on_download,
    )
