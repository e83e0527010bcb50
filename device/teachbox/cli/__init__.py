"""The teachbox command. Each sub-command is a module here, imported only when it is used."""

import io
import logging
import os
import signal
import sys
from importlib import import_module

import click

from teachbox.errors import TeachboxError

# OpenBLAS's threads would go unused, and starting them as numpy loads takes time and memory.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_COMMANDS = {
    "demo": "demo",
    "run": "run",
    "teach": "teach",
    "classify": "classify",
    "history": "history",
    "classes": "edit:classes",
    "rename": "edit:rename",
    "forget": "edit:forget",
    "undo": "edit:undo",
    "redo": "edit:redo",
    "purge": "edit:purge",
    "verify": "edit:verify",
    "evaluate": "evaluate",
    "migrate": "migrate",
    "export": "export",
    "import": "import_",
    "sync": "sync",
    "link": "link",
    "models": "models",
    "doctor": "doctor",
    "health": "health",
    "bench": "bench",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, attribute = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(
            import_module(f"teachbox.cli.{module}"), attribute or "command"
        )
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TeachboxError as error:
            click.echo(error, err=True)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            click.echo(f"{error.strerror or error}{where}.", err=True)
        raise SystemExit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="teachbox")
def main() -> None:
    """Teach a camera or a microphone to recognise things. Start with: teachbox demo"""
    if isinstance(sys.stdout, io.TextIOWrapper):  # for names and labels that its encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    # Unwind, as Ctrl-C does, so that nothing half made is left behind.
    former = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, former))
