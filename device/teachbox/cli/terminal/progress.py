"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import click

Report = Callable[[int, int], None]

_LINE_SECONDS = 2.0


@contextmanager
def progress_bar(title: str) -> Iterator[Report]:
    """Yields a function that takes (done, total). Nothing shows until it is first called."""
    with ExitStack() as stack:
        report: Report | None = None

        def start_and_report(done: int, total: int) -> None:
            nonlocal report
            if report is None:
                terminal = sys.stderr.isatty()
                report = _bar(title, stack) if terminal else _lines(title)
            report(done, total)

        yield start_and_report


def download_bar() -> AbstractContextManager[Report]:
    return progress_bar("Downloading the model")


def _bar(title: str, stack: ExitStack) -> Report:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(
        Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    )
    task = bar.add_task(title)
    return lambda done, total: bar.update(task, completed=done, total=total or None)


def _lines(title: str) -> Report:
    due = 0.0

    def report(done: int, total: int) -> None:
        nonlocal due
        if done == total or time.monotonic() >= due:
            due = time.monotonic() + _LINE_SECONDS
            click.echo(f"{title}: {done}/{total}", err=True)

    return report
