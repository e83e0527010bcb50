"""teachbox doctor"""

import os
import shutil
import subprocess
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from teachbox.cli.options import Options, shared_options
from teachbox.config import Config, WatcherSettings
from teachbox.core.model_identity import Medium
from teachbox.errors import ConfigError, SourceError, StoreError, TeachboxError
from teachbox.store import Store
from teachbox.store.database import stored_model

DEVICES = Path("/dev")

_GROUPS = {"video": ("video*", "media*"), "audio": ("snd/pcm*c",), "gpio": ("gpiochip*",)}
_LEAST_FREE_MB = 100
_LOOK_SECONDS = 1.0
_OPEN_SECONDS = 6.0
_BLACK = 12  # no pixel of a covered lens is brighter


class _Check(NamedTuple):
    topic: str
    run: Callable[[], str]  # says what it found, or raises an error that says how to mend it
    needed: bool = True
    exclusive: bool = False  # of a device that only one program can hold


@click.command("doctor")
@shared_options
def command(options: Options) -> None:
    """Check camera, microphone, pins, permissions, disk and models, and say how to mend each."""
    config = options.config
    others = () if options.overrides.keys() & {"name", "store"} else config.watchers[1:]
    failed = False
    for check in _checks(config, (options.watcher, *others)):
        try:
            mark, finding = "ok", check.run()
        except TeachboxError as error:
            mark, finding = "FAIL" if check.needed else "unused", str(error)
            if check.needed and check.exclusive and _service_is_running():
                mark = "unsure"
                finding += " The service may hold it: `sudo systemctl stop teachbox` and try again."
        failed |= mark == "FAIL"
        lines = textwrap.wrap(finding, 78, break_long_words=False, break_on_hyphens=False)
        click.echo(f"{mark:<8}{check.topic:<13}" + f"\n{'':21}".join(lines))
    click.get_current_context().exit(int(failed))


def _checks(config: Config, watchers: tuple[WatcherSettings, ...]) -> Iterator[_Check]:
    """Each is run before the next is asked for, so the models tell which sources are needed."""
    media: dict[WatcherSettings, Medium] = {}
    for watcher in watchers:
        folder = config.store_of(watcher)
        yield _Check("permissions", partial(_store_access, folder))
        yield _Check("disk", partial(_free_space, folder))
        yield _Check("model", partial(_model, watcher, folder, media))
    yield _Check("permissions", _device_access)

    topics: dict[Medium, str] = {"picture": "camera", "sound": "microphone"}
    for medium, topic in topics.items():
        users = {watcher.source: watcher for watcher in watchers if media.get(watcher) == medium}
        for watcher in users.values() or [WatcherSettings()]:
            yield _Check(topic, partial(_source, watcher, medium), bool(users), exclusive=True)
    uses = {pin: key for each in watchers for pin, key in each.controls.pins().items()}
    yield _Check("pins", partial(_pins, uses), bool(uses), exclusive=True)


def _nearest(folder: Path) -> Path:
    """The folder itself, or the one that it would be made in."""
    return next(filter(os.path.exists, (folder, *folder.absolute().parents)))


def _store_access(folder: Path) -> str:
    place = _nearest(folder)
    inside = place.rglob("*") if place == folder else ()
    for path in place, *inside:
        if not os.access(path, os.R_OK | os.W_OK):
            raise StoreError(
                f"This user can't write to {path}, and so can't teach. Use sudo, join the group "
                f"that `ls -ld` shows for it, or choose another place with --store."
            )
    return f"This user can teach into {folder}."


def _free_space(folder: Path) -> str:
    free = shutil.disk_usage(_nearest(folder)).free // 10**6
    if free < _LEAST_FREE_MB:
        raise StoreError(
            f"Only {free} MB are free for {folder}. `teachbox purge` erases what was forgotten, "
            "and `sudo apt clean` old downloads."
        )
    return f"{free:,} MB are free."


def _model(watcher: WatcherSettings, folder: Path, media: dict[WatcherSettings, Medium]) -> str:
    from teachbox import extractors
    from teachbox.box import DEFAULT_MODEL

    own = stored_model(folder)
    name = watcher.model or (own.name if own else DEFAULT_MODEL)
    model = extractors.load(name, download=False, stored=own).identity
    media[watcher] = model.medium
    if own:
        Store(folder, model).close()  # refuses a model that is not the store's
    return f"{model} runs."


def _device_access() -> str:
    closed = [
        group
        for group, patterns in _GROUPS.items()
        for pattern in patterns
        if not all(os.access(node, os.R_OK | os.W_OK) for node in DEVICES.glob(pattern))
    ]
    if groups := ",".join(dict.fromkeys(closed)):
        raise ConfigError(
            f"This user may not use some devices: run `sudo usermod -aG {groups} $USER`, and log "
            "in again."
        )
    return "No camera, microphone or pin is closed to this user."


def _source(watcher: WatcherSettings, medium: Medium) -> str:
    from teachbox.sources.base import Frame, MissingFrame
    from teachbox.sources.opening import open_source
    from teachbox.sources.pushed import is_pushed

    if is_pushed(watcher.source):
        return f"Pictures are sent to {watcher.source}, so there is no camera to check."
    first, peak, trouble = None, 0.0, "It gives nothing."
    deadline = time.monotonic() + _OPEN_SECONDS
    with closing(open_source(watcher.source, medium, watcher.camera)) as source:
        for arrival in source:
            if isinstance(arrival, Frame):
                first = first or arrival
                peak = max(peak, float(arrival.data.max()))
                if arrival.time - first.time >= _LOOK_SECONDS:
                    break
            elif isinstance(arrival, MissingFrame) and time.monotonic() > deadline:
                trouble = arrival.reason
                break
    if first is None:
        raise SourceError(f"{trouble} Check its cable or address, and the config's `source`.")
    if medium == "sound":
        if peak == 0:
            raise SourceError(f"Only silence comes from {source.name}; unmute it in `alsamixer`.")
        return f"Sound comes from {source.name}, peaking at {peak:.1%}."
    if peak < _BLACK:
        raise SourceError(f"Only black comes from {source.name}; uncover the lens, or add light.")
    height, width, _ = first.data.shape
    return f"Pictures of {width}x{height} come from {source.name}."


def _pins(uses: dict[int, str]) -> str:
    from teachbox.controls.pins import Pins, open_factory

    # lgpio makes pipes in the working directory.
    with TemporaryDirectory() as scratch, chdir(scratch), Pins() as pins:
        driver = type(open_factory()).__name__
        for number, key in uses.items():
            if key.startswith("outputs"):
                continue  # merely claiming it could switch a relay
            if pins.input(number, lambda *_: None) and not key.endswith(("led", "trigger")):
                raise ConfigError(
                    f"The button on GPIO {number} reads as pressed; it belongs between that pin "
                    "and ground, and one with four legs may need a quarter turn."
                )
    return f"{driver} works" + (", and the config's buttons and LEDs are free." if uses else ".")


def _service_is_running() -> bool:
    query = ["systemctl", "--quiet", "is-active", "teachbox"]
    return (
        bool(shutil.which(query[0])) and not subprocess.run(query, capture_output=True).returncode
    )
