"""The one config file. docs/config.md lists every key."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import platformdirs
from msgspec import Meta
from msgspec.structs import replace

from teachbox.controls.settings import ControlSettings
from teachbox.core.labels import check_label
from teachbox.core.region import Region
from teachbox.core.tuning import DEFAULT_K, DEFAULT_RULE, DEFAULT_SENSITIVITY, RuleName
from teachbox.errors import ConfigError, InputError
from teachbox.mqtt.settings import MqttSettings
from teachbox.sources.settings import SourceSettings
from teachbox.store.history.settings import HistorySettings
from teachbox.sync.settings import SyncSettings
from teachbox.util.tomlfile import read_toml
from teachbox.web.settings import WebSettings
from teachbox.webhooks.settings import WebhookSettings

SYSTEM_CONFIG = Path("/etc/teachbox/config.toml")

_Text = Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]
_Table = TypeVar("_Table", bound=msgspec.Struct)
_Count = Annotated[int, Meta(ge=1)]


class WatcherSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "default"
    source: _Text | None = None
    model: _Text | None = None
    store: _Text | None = None
    region: tuple[float, float, float, float] | None = None
    classes: tuple[str, ...] = ()
    background: tuple[str, ...] = ()
    inspect: tuple[str, ...] = ()
    rotate: bool = False
    rule: RuleName = DEFAULT_RULE
    segments: _Count | None = None
    k: _Count = DEFAULT_K
    sensitivity: Annotated[float, Meta(ge=0, le=1)] = DEFAULT_SENSITIVITY
    camera: SourceSettings = msgspec.field(default_factory=SourceSettings)
    controls: ControlSettings = msgspec.field(default_factory=ControlSettings)
    sync: SyncSettings = msgspec.field(default_factory=SyncSettings)

    def __post_init__(self) -> None:
        # The name becomes a folder, a part of URLs and a part of MQTT topics.
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", self.name):
            raise ValueError("`name` takes up to 40 ASCII letters, digits, - and _")
        for key in "classes", "background", "inspect":
            for label in getattr(self, key):
                try:
                    check_label(label)
                except InputError as error:
                    raise InputError(f"`{key}`: {error}") from None
        if both := set(self.background) & set(self.inspect):
            raise ValueError(f'"{min(both)}" can\'t be in both `background` and `inspect`')
        if self.region:
            Region(*self.region)


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    data: _Text | None = None
    watchers: tuple[WatcherSettings, ...] = msgspec.field(default=(), name="watcher")
    web: WebSettings = msgspec.field(default_factory=WebSettings)
    mqtt: MqttSettings | None = None
    history: HistorySettings | None = None
    webhooks: tuple[WebhookSettings, ...] = msgspec.field(default=(), name="webhook")

    def __post_init__(self) -> None:
        _require_distinct("`name`", (watcher.name.lower() for watcher in self.watchers))
        _require_distinct("pin", (pin for each in self.watchers for pin in each.controls.pins()))

    @property
    def data_folder(self) -> Path:
        """Holds the page's token and certificate, and each store that names no other place."""
        return Path(self.data or platformdirs.user_data_dir("teachbox", appauthor=False))

    def store_of(self, watcher: WatcherSettings) -> Path:
        if watcher.store:
            return Path(os.path.expanduser(watcher.store))  # noqa: PTH111 (pathlib's can raise)
        return self.data_folder / "stores" / watcher.name


def load_config(path: Path | None = None) -> Config:
    """Read the named file, or else the first that is found, or else give the defaults."""
    path = path or find_config()
    if path is None:
        return Config()
    config = read_toml(path, Config, "config", ConfigError)
    names = {watcher.name for watcher in config.watchers or (WatcherSettings(),)}
    if unknown := {name for hook in config.webhooks for name in hook.watchers} - names:
        raise ConfigError(f"A webhook in {path} names {min(unknown)!r}, which is no watcher.")
    return _anchored(config, path.parent)


def find_config() -> Path | None:
    if named := os.environ.get("TEACHBOX_CONFIG"):
        return Path(named)
    own = platformdirs.user_config_path("teachbox", appauthor=False) / "config.toml"
    # A system config that this user can't reach must be reported, not taken for a missing one.
    locked_away = SYSTEM_CONFIG.parent.exists() and not os.access(SYSTEM_CONFIG.parent, os.X_OK)
    if own.exists():
        return own
    return SYSTEM_CONFIG if locked_away or SYSTEM_CONFIG.exists() else None


def _anchored(config: Config, folder: Path) -> Config:
    """Relative paths start at the config's folder, wherever the command is run."""

    def place(name: str) -> str:
        return name if "://" in name else str(folder / os.path.expanduser(name))  # noqa: PTH111

    def placed(table: _Table, *keys: str) -> _Table:
        return replace(table, **{key: place(name) for key in keys if (name := getattr(table, key))})

    def placed_watcher(watcher: WatcherSettings) -> WatcherSettings:
        keys = ["store"]
        if watcher.model and watcher.model.lower().endswith(".toml"):
            keys.append("model")
        if watcher.source and os.path.lexists(place(watcher.source)):
            keys.append("source")
        sync = replace(watcher.sync, remotes=tuple(map(place, watcher.sync.remotes)))
        return replace(placed(watcher, *keys), sync=sync)

    return replace(
        placed(config, "data"),
        watchers=tuple(map(placed_watcher, config.watchers)),
        web=placed(config.web, "certificate", "key"),
        mqtt=config.mqtt and placed(config.mqtt, "ca_file"),
    )


def _require_distinct(noun: str, values: Iterable[Hashable]) -> None:
    for value, uses in Counter(values).items():
        if uses > 1:
            raise ValueError(f"two watchers have the {noun} {value}")
