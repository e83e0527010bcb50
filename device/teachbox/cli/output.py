"""Results on standard output."""

import json
from typing import TYPE_CHECKING, TypeAlias

import click

from teachbox.core.prediction import is_faulty
from teachbox.util.plural import counted

if TYPE_CHECKING:
    from types import SimpleNamespace

    from teachbox.core.prediction import Prediction
    from teachbox.live.events import Reading
    from teachbox.pipeline.tracking import Span

    Answer: TypeAlias = Prediction | Reading | Span | SimpleNamespace  # the last for an entry

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object a line.")


def print_json(fields: object) -> None:
    click.echo(json.dumps(fields))


def answer_words(answer: "Answer") -> str:
    if answer.label is not None:
        return f"{answer.label} ({answer.confidence:.0%})"
    if is_faulty(answer.flaw):
        return f"faulty {answer.best} (flaw {answer.flaw:.2f})"
    if needed := getattr(answer, "parts_needed", 0):
        return f"can't judge this {answer.best} yet: teach {counted(needed, 'more good part')}"
    return "unknown" if answer.best is None else f"unknown (nearest: {answer.best})"
