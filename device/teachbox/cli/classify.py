"""teachbox classify"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from teachbox.cli.options import Options, shared_options
from teachbox.cli.output import answer_words, json_option, print_json
from teachbox.core.prediction import answer_fields, unjudged_fields
from teachbox.errors import InputError
from teachbox.util.parallel import in_parallel

if TYPE_CHECKING:
    from teachbox.core.prediction import Prediction
    from teachbox.pipeline.tracking import Span


@click.command("classify")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@json_option
@click.option("--timeline", is_flag=True, help="Say what a video or clip shows when.")
@click.option("--nearest", is_flag=True, help="Name the taught examples that explain each answer.")
@click.option(
    "--plot",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Draw the flaw map and area: to a .png or .jpg for one picture, or into a folder.",
)
@shared_options
def command(
    options: Options,
    paths: Sequence[Path],
    as_json: bool,
    timeline: bool,
    nearest: bool,
    plot: Path | None,
) -> None:
    """Say what files, or the files in folders, show."""
    from teachbox.cli.plots import plot_paths, save_plot
    from teachbox.media.walk import walk

    answered = unreadable = 0
    with options.open_box() as box:
        box.require_examples()
        medium = box.store.model.medium

        def answer(path: Path) -> "Prediction | list[Span]":
            if plot:
                prediction, drawn = box.plot(path)
                save_plot(drawn, targets[path])
                return prediction
            return list(box.timeline(path)) if timeline else box.classify(path)

        files = walk(paths, medium)
        if plot:
            if timeline or medium != "picture":
                raise InputError("--plot is for pictures, and without --timeline.")
            files = iter(targets := plot_paths(list(files), plot))
        for path, outcome in in_parallel(answer, files):
            try:
                result = outcome.result()
            except InputError as error:
                click.echo(error, err=True)
                unreadable += 1
                continue
            answered += 1
            if isinstance(result, list):
                _print_spans(path, result, as_json)
            else:
                _print_prediction(path, result, as_json, nearest)
    if unreadable:
        raise SystemExit(1)
    if not answered:
        raise InputError(f"No {medium} files were found there.")


def _print_prediction(path: Path, prediction: "Prediction", as_json: bool, nearest: bool) -> None:
    neighbours = prediction.nearest if nearest else ()
    if as_json:
        explained = {"nearest": [each._asdict() for each in neighbours]} if nearest else {}
        print_json(
            {
                "path": str(path),
                **answer_fields(prediction),
                **unjudged_fields(prediction),
                **explained,
            }
        )
        return
    click.echo(f"{click.format_filename(path)}: {answer_words(prediction)}")
    for neighbour in neighbours:
        click.echo(f"  {neighbour.id}  {neighbour.label}")


def _print_spans(path: Path, spans: "list[Span]", as_json: bool) -> None:
    for span in spans:
        if as_json:
            times = {"start": round(span.start, 3), "end": round(span.end, 3)}
            print_json({"path": str(path), **times, **answer_fields(span)})
        else:
            when = f"{span.start:.2f} to {span.end:.2f} s"
            click.echo(f"{click.format_filename(path)}: {when}: {answer_words(span)}")
