"""From a config to a runner with everything attached."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import click
from msgspec.structs import replace

from teachbox.box import Box
from teachbox.config import Config, WatcherSettings
from teachbox.controls.panel import Panel
from teachbox.errors import ConfigError, SourceError
from teachbox.extractors.weights import Progress
from teachbox.live.demand import demand_of
from teachbox.live.history_writer import HistoryWriter
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.mqtt.settings import MqttSettings
from teachbox.service.opening import open_box
from teachbox.sources.base import Source
from teachbox.sources.deferred import DeferredSource
from teachbox.sources.opening import is_live, open_source, redact
from teachbox.sources.pushed import PushedSource, is_pushed
from teachbox.sources.url import AddressError
from teachbox.sync.background import Syncer
from teachbox.util.pages import refuse_huge_pages, share_heap

log = logging.getLogger(__name__)


def assemble(
    config: Config,
    stack: ExitStack,
    *,
    patient: bool,
    paced: bool = False,
    bridged: bool = True,
    on_download: Progress | None = None,
) -> Runner:
    """Open it all, to be closed by `stack`. `patient` waits for devices that are missing.

    Unless `bridged`, the broker serves only as a source.
    """
    share_heap()
    refuse_huge_pages()
    boxes = (stack.enter_context(open_box(config, each, on_download)) for each in config.watchers)
    pairs = [(each, _watcher(each, box)) for each, box in zip(config.watchers, boxes, strict=True)]
    sharing: dict[tuple[str | None, str], list[tuple[WatcherSettings, Watcher]]] = {}
    for settings, watcher in pairs:
        spec = settings.source
        if spec == "push":
            if not config.web.enabled:
                raise ConfigError(
                    "The source push gets its pictures over HTTP, which is turned off."
                )
            spec = f"push {watcher.name}"  # each has an address of its own
        sharing.setdefault((spec, watcher.medium), []).append((settings, watcher))
    loops = []
    for group in sharing.values():
        source = _open_source(group, config.mqtt, patient, alone=len(sharing) == 1)
        stack.callback(source.close)
        loops.append(SourceLoop(source, [watcher for _, watcher in group], paced=paced))
    runner = Runner(loops)

    for settings, watcher in pairs:
        with _optional(f"{watcher.name}: going on without its pins"):
            stack.enter_context(Panel(watcher, settings.controls))
        stack.enter_context(Syncer(watcher.box.store, settings.sync, watcher.report_sync))
    attach_to_runner(runner, config if bridged else replace(config, mqtt=None), stack)
    # Entered last, so that it stops first and its listeners get its last events.
    return stack.enter_context(runner)


@contextmanager
def _optional(consequence: str) -> Iterator[None]:
    """For a part whose failure must leave the others, and the page, running."""
    try:
        yield
    except ConfigError as error:
        log.warning("%s. %s", consequence, error)


def _watcher(settings: WatcherSettings, box: Box) -> Watcher:
    if box.store.model.medium == "vector":
        raise ConfigError(f"A store for {box.store.model.name} has no source that it could watch.")
    if (pushed := is_pushed(settings.source)) and box.store.model.medium != "picture":
        raise ConfigError(f"The source {settings.source} gives pictures, and no sound.")
    _warn_of_idle_inspection(settings, box)
    return Watcher(
        settings.name,
        box,
        classes=[*settings.classes, *settings.controls.class_names(), *settings.inspect],
        background=settings.background,
        rotate=settings.rotate,
        sync=settings.sync,
        pushed=pushed,
        triggered=settings.controls.trigger is not None,
    )


def _warn_of_idle_inspection(settings: WatcherSettings, box: Box) -> None:
    """A mistyped name would let every faulty part pass."""
    classes = box.classes()
    for label in box.inspector.named() - classes.keys() if classes else ():
        log.warning('%s: "%s" is to be inspected, but has no examples', settings.name, label)
    for output in settings.controls.outputs:
        if output.faulty and not box.inspector.inspected([box.store.bindings.follow(output.label)]):
            message = '%s: GPIO %d waits for a faulty "%s", but that class is not inspected'
            log.warning(message, settings.name, output.pin, output.label)


def _open_source(
    group: Sequence[tuple[WatcherSettings, Watcher]],
    broker: MqttSettings | None,
    patient: bool,
    *,
    alone: bool,
) -> Source:
    settings, watcher = group[0]
    cameras = {each.camera for each, _ in group} - {WatcherSettings().camera}
    if len(cameras) > 1:
        names = " and ".join(each.name for each, _ in group)
        raise ConfigError(f"The watchers {names} share a source but differ in `camera`.")
    spec, camera = settings.source, next(iter(cameras), settings.camera)
    if spec == "push":
        return PushedSource(spec, camera)
    if spec and watcher.pushed:
        from teachbox.mqtt.source import MqttSource

        return MqttSource(spec, broker, camera)
    ask = partial(demand_of, [each for _, each in group])
    opener = partial(open_source, spec, watcher.medium, camera, ask)
    try:
        return opener()
    except SourceError as error:
        may_come = patient and is_live(spec) and not isinstance(error, AddressError)
        if alone and not may_come:
            raise
        return DeferredSource(redact(spec) if spec else watcher.name, opener)


def attach_to_runner(
    runner: Runner, config: Config, stack: ExitStack, *, demo: bool = False
) -> None:
    """A `demo`'s token ends with it, and `teachbox link` can't find it."""
    watchers, histories = runner.watchers, {}
    if config.history:
        stores = {watcher.box.store.folder.resolve() for watcher in watchers.values()}
        share = replace(config.history, megabytes=config.history.megabytes / len(stores))
        for name, watcher in watchers.items():
            histories[name] = stack.enter_context(HistoryWriter(watcher, share))
    for hook in config.webhooks:
        from teachbox.webhooks.webhook import attach

        attach(hook, watchers, stack)
    if config.mqtt:
        from teachbox.mqtt.bridge import Bridge

        with _optional("Going on without MQTT"):
            stack.enter_context(Bridge(runner, config.mqtt))
    if config.web.enabled:
        from teachbox.web.login_link import invitation
        from teachbox.web.server import serve

        site = stack.enter_context(
            serve(runner, config.web, config.data_folder, histories, demo=demo)
        )
        if demo or sys.stderr.isatty():
            click.echo(invitation(site.link, config.web), err=True)
        else:  # a log, which must not get the token
            click.echo(f"The page is at {site.address}; `teachbox link` lets you in.", err=True)
