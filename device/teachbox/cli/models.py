"""List, fetch and check models."""

import click

from teachbox import extractors
from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.cli.terminal.progress import download_bar
from teachbox.core.model_identity import ModelIdentity
from teachbox.errors import ModelError
from teachbox.extractors.loading import locate, named_models
from teachbox.extractors.manifest import read_manifest
from teachbox.extractors.weights import find_weights


@click.command()
@click.argument("action", type=click.Choice(["list", "fetch", "check"]), default="list")
@click.argument("names", nargs=-1, metavar="[MODEL]...")
@json_option
@shared_options
def command(options: Options, action: str, names: tuple[str, ...], as_json: bool) -> None:
    """List the models, fetch them for use offline, or check that they run.

    A MODEL is a name or the path of a manifest. It defaults to that of --model, or those of the
    config's watchers; failing that, `check` tries all that are on this device.
    """
    if action == "list":
        for name in names or named_models():
            _print_entry(name, as_json)
        return
    names = names or _configured(options)
    if not names and action == "fetch":
        raise click.UsageError("Name the model to fetch, as in: teachbox models fetch yamnet")

    failed = False
    for name in names or [name for name in named_models() if _entry(name)["state"] == "ready"]:
        try:
            with download_bar() as progress:
                extractor = extractors.load(name, progress, download=action == "fetch")
        except ModelError as error:
            click.echo(error, err=True)
            failed = True
        else:
            _print_identity(extractor.identity, as_json)
    click.get_current_context().exit(int(failed))


def _configured(options: Options) -> tuple[str, ...]:
    singled_out = options.overrides.keys() & {"name", "model"}
    watchers = [options.watcher] if singled_out else options.config.watchers
    return tuple(dict.fromkeys(watcher.model for watcher in watchers if watcher.model))


def _entry(name: str) -> dict[str, str | None]:
    name, path = locate(name)
    manifest = read_manifest(path)
    file = find_weights(manifest.weights, path.parent)
    return {
        "name": name,
        "medium": manifest.medium,
        "state": "ready" if file else "to fetch" if manifest.weights.url else "missing",
        "file": str(file) if file else None,
        "description": manifest.description,
    }


def _print_entry(name: str, as_json: bool) -> None:
    entry = _entry(name)
    if as_json:
        print_json(entry)
    else:
        click.echo("{name:<12}  {medium:<7}  {state:<8}  {description}".format_map(entry).rstrip())


def _print_identity(model: ModelIdentity, as_json: bool) -> None:
    if as_json:
        print_json({"name": model.name, "fingerprint": model.fingerprint, "taps": model.tap_sizes})
    else:
        sizes = " + ".join(f"{size:,}" for size in model.tap_sizes)
        click.echo(f"{model} runs and gives {sizes} values.")
