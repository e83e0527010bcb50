"""The options that every command takes, laid over the config."""

import functools
import os
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from teachbox.config import Config, WatcherSettings, load_config
from teachbox.core.region import Region
from teachbox.core.tuning import DEFAULT_RULE, RULES
from teachbox.errors import ConfigError, InputError
from teachbox.store import Store
from teachbox.store.database import stored_model

if TYPE_CHECKING:
    from teachbox.box import Box

_OVERRIDES = "store", "model", "rule", "segments", "k", "sensitivity", "region"

_OPTIONS = [
    click.option("--store", metavar="DIR", help="The folder that holds what is taught."),
    click.option("--model", metavar="NAME", help="For a new store; `teachbox models` lists them."),
    click.option("--rule", type=click.Choice(RULES), help=f"Default: {DEFAULT_RULE}."),
    click.option("--segments", type=int, metavar="C", help="Parts that each vector is cut into."),
    click.option("-k", "--k", type=int, metavar="K", help="Neighbours per segment, for vote."),
    click.option("--sensitivity", type=float, help="0 to 1; higher says unknown less often."),
    click.option("--region", metavar="L,T,W,H", help="Look only here, in fractions of the frame."),
    click.option(
        "--config", type=click.Path(path_type=Path), metavar="FILE", help="A TOML config."
    ),
    click.option("--watcher", metavar="NAME", help="Which of the config's watchers is meant."),
]


@dataclass(frozen=True)
class Options:
    config: Config
    watcher: WatcherSettings  # the chosen one, with the command line's overrides
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @property
    def store_folder(self) -> Path:
        return self.config.store_of(self.watcher)

    def open_store(self) -> Store:
        """The store without its model, which opens in milliseconds."""
        return Store(self.store_folder)

    def open_box(self, *, create: bool = False) -> "Box":
        """Only commands that teach start a store, so that a mistyped folder is reported."""
        from teachbox.cli.terminal.progress import download_bar
        from teachbox.service.opening import open_box

        if not create:
            self.open_store().close()
        with download_bar() as on_download:
            return open_box(self.config, self.watcher, on_download)


def shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which then gets an `Options` as its first argument."""

    @functools.wraps(command)
    def with_options(config: Path | None, watcher: str | None, **arguments: Any) -> None:
        overrides = {key: value for key in _OVERRIDES if (value := arguments.pop(key)) is not None}
        if overrides.get("store") == "":  # an unset shell variable must not mean the usual store
            raise InputError("--store needs the name of a folder.")
        if "region" in overrides:
            overrides["region"] = astuple(Region.parse(overrides["region"]))
        loaded = load_config(config)
        if "store" in overrides:
            _refuse_watchers_name(overrides["store"], loaded)
        if watcher is not None:
            overrides["name"] = watcher
        own = _pick(loaded, watcher)
        settings = replace(own, **overrides)
        if watcher is None and _is_another(loaded.store_of(settings), than=loaded.store_of(own)):
            settings = replace(settings, sync=replace(settings.sync, remotes=()))
        command(Options(loaded, settings, overrides), **arguments)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options


def _refuse_watchers_name(store: str, config: Config) -> None:
    """It is more likely a slip for --watcher than the name of a new store."""
    for watcher in config.watchers or (WatcherSettings(),):
        if store.rstrip("/").lower() != watcher.name.lower():
            continue
        is_its_own = os.path.realpath(store) == os.path.realpath(config.store_of(watcher))
        if not (is_its_own or stored_model(Path(store))):
            raise InputError(
                f"--store takes a folder, and {watcher.name} is a watcher: use --watcher "
                f"{watcher.name} for its store, or --store ./{store} for another one here."
            )


def _is_another(store: Path, *, than: Path) -> bool:
    """If so, the config's remotes were not meant for it."""
    return os.path.exists(than) and os.path.realpath(store) != os.path.realpath(than)  # noqa: PTH110


def _pick(config: Config, name: str | None) -> WatcherSettings:
    watchers = config.watchers or (WatcherSettings(),)
    for watcher in watchers:
        if name in (None, watcher.name):
            return watcher
    names = ", ".join(watcher.name for watcher in watchers)
    raise ConfigError(f"There is no watcher {name!r}; the config has {names}.")
