"""teachbox evaluate"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from teachbox.cli.datasets import labelled_files
from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import json_option, print_json
from teachbox.cli.terminal.progress import progress_bar

if TYPE_CHECKING:
    from teachbox.evaluation import Report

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
    """Measure accuracy with takes left out, or on a FOLDER or zip of classes."""
    from teachbox.evaluation import evaluate, evaluate_files
    from teachbox.evaluation.canvas import check_suffix
    from teachbox.evaluation.plot import plot
    from teachbox.media.datasets import Files

    if plot_path:
        check_suffix(plot_path)
    with options.open_box() as box, progress_bar("Evaluating") as progress:
        if folder:
            with Files(box.store.model.medium) as finder:
                files = labelled_files(finder, folder, "test")
                report = evaluate_files(box, files, sweep=True, on_progress=progress)
        else:
            report = evaluate(box, sweep=True, on_progress=progress)

    for complaint in report.unreadable:
        click.echo(complaint, err=True)
    if as_json:
        print_json(report.as_json())
    else:
        _print(report)
    if plot_path:
        plot(report, plot_path)
    if report.unreadable:
        raise SystemExit(1)


def _print(report: "Report") -> None:
    click.echo(report.summary)
    if report.tested:
        _print_confusion(report)
    if report.sweep:
        click.echo("\nAccuracy by number of segments:")
        for segments, accuracy in report.sweep.items():
            mark = "  (in use)" if segments == report.segments else ""
            click.echo(f"{segments:6}  {accuracy:6.1%}{mark}")
    if report.suspects:
        click.echo("\nPerhaps mislabelled:")
        for suspect in report.suspects[:_MOST_SUSPECTS]:
            click.echo(
                f'  {click.format_filename(suspect.id)}  "{suspect.label}" looks like '
                f'"{suspect.looks_like}" ({suspect.confidence:.0%})'
            )
        if (more := len(report.suspects) - _MOST_SUSPECTS) > 0:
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
