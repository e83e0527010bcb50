"""teachbox evaluate"""

import math
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import structs

from teachbox.cli.datasets import labelled_files
from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.cli.terminal.progress import download_bar, progress_bar
from teachbox.util.plural import counted

if TYPE_CHECKING:
    from teachbox.evaluation import Report
    from teachbox.evaluation.other_model import Trial
    from teachbox.evaluation.results import Suspect
    from teachbox.extractors import Extractor

_MOST_CLASSES = 10
_MOST_SUSPECTS = 10


@click.command("evaluate")
@click.argument("folder", required=False, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--plot",
    "plot_path",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Draw it, as .png, .svg, .jpg or .pdf.",
)
@json_option
@shared_options
def command(options: Options, folder: Path | None, plot_path: Path | None, as_json: bool) -> None:
    """Measure accuracy with takes left out, or on a FOLDER or zip of classes.

    With another --model than the store's, also say what migrating to it would gain and cost.
    """
    from teachbox.evaluation import evaluate, evaluate_files
    from teachbox.evaluation.canvas import check_suffix
    from teachbox.evaluation.other_model import try_model
    from teachbox.evaluation.plot import plot
    from teachbox.evaluation.suspect_takes import by_take
    from teachbox.media.datasets import Files

    if plot_path:
        check_suffix(plot_path)
    options, other = _other_model(options)
    with options.open_box() as box, progress_bar("Evaluating") as progress:
        trial = other and try_model(box, other, progress)
        if folder:
            with Files(box.store.model.medium) as finder:
                files = labelled_files(finder, folder, "test")
                report = evaluate_files(box, files, sweep=True, on_progress=progress)
        else:
            report = evaluate(box, sweep=True, on_progress=progress)
        suspects = list(by_take(box.store, report.suspects))

    for complaint in report.unreadable:
        click.echo(complaint, err=True)
    if as_json:
        print_json(report.as_json() | ({"trial": _trial_fields(trial)} if trial else {}))
    else:
        _print(report, suspects)
        if trial:
            _print_trial(trial)
    if plot_path:
        plot(report, plot_path)
    if report.unreadable:
        raise SystemExit(1)


def _other_model(options: Options) -> "tuple[Options, Extractor | None]":
    """The options that open the store, and the model to try if one is named that is not its own."""
    from teachbox import extractors

    if (name := options.overrides.get("model")) is None:
        return options, None
    with options.open_store() as store, download_bar() as on_download:
        named = extractors.load(name, on_download)
        if named.identity.fingerprint == store.model.fingerprint:
            return options, None
        plain = named.without_patches
        is_its_own = plain and plain.fingerprint == store.model.fingerprint
        own = name if is_its_own else None
    return replace(options, watcher=structs.replace(options.watcher, model=own)), named


def _trial_fields(trial: "Trial") -> dict[str, object]:
    return trial._asdict() | {"now": trial.now._asdict(), "other": trial.other._asdict()}


def _print_trial(trial: "Trial") -> None:
    now, other = trial.now, trial.other
    click.echo(f"\nWith {other.model}, on the same {counted(trial.tested, 'example')}:")
    click.echo("              right  unknown  ms to embed  KB each")
    for title, each in ("Now", now), ("Migrated", other):
        right, unknown = ("-" if n is None else f"{n:.1%}" for n in (each.accuracy, each.unknown))
        cost = f"{each.embed_ms:13.1f}{each.bytes_each / 1000:9.1f}"
        click.echo(f"{title:11}{right:>8}{unknown:>9}{cost}")
    command = f"teachbox migrate --model {shlex.quote(other.model)}"
    click.echo(f"`{command}` would take about {math.ceil(trial.migrate_seconds):,} s here.")


def _print(report: "Report", suspects: "list[tuple[Suspect, int]]") -> None:
    click.echo(report.summary)
    if report.tested:
        _print_confusion(report)
    if report.sweep:
        click.echo("\nAccuracy by number of segments:")
        for segments, accuracy in report.sweep.items():
            mark = "  (in use)" if segments == report.segments else ""
            click.echo(f"{segments:6}  {accuracy:6.1%}{mark}")
    if suspects:
        click.echo("\nPerhaps mislabelled:")
        for suspect, size in suspects[:_MOST_SUSPECTS]:
            what = f"take {suspect.take} of {size:,}" if size > 1 else suspect.id
            click.echo(
                f'  {click.format_filename(what)}  "{suspect.label}" looks like '
                f'"{suspect.looks_like}" ({suspect.confidence:.0%})'
            )
        if (more := len(suspects) - _MOST_SUSPECTS) > 0:
            click.echo(f"  and {more:,} more, which --json lists")
    click.echo("\nAdvice:")
    for advice in report.advice:
        click.echo(f"- {advice}")


def _print_confusion(report: "Report") -> None:
    """Names come last, so that those of any length or script leave the columns straight."""
    title, headings, rows = report.table(_MOST_CLASSES)
    click.echo(f"\n{title}:")
    click.echo(f"   {''.join(f'{heading:>6}' for heading in headings)}  right unknown")
    for number, (label, row) in enumerate(rows.items(), 1):
        counts = "".join(f"{count or '.':>6}" for count in row)
        shares = f"{report.accuracy_of(label):7.0%}{report.unknown[label] / sum(row):8.0%}"
        click.echo(f"{number:3}{counts}{shares}  {label}")
