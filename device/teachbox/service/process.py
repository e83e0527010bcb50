"""The life of the process: signals, and systemd's readiness and watchdog messages."""

import os
import signal
import socket
from collections.abc import Callable

from teachbox.live.runner import Runner
from teachbox.util.jit import unmap_compiler
from teachbox.util.pages import trim_heap


def serve(runner: Runner, foreground: Callable[[Runner], None] | None = None) -> None:
    """Run until the sources end or a signal comes. `foreground` gets this thread meanwhile."""
    for name in "SIGINT", "SIGTERM", "SIGHUP":
        if number := getattr(signal, name, None):
            signal.signal(number, lambda *_: runner.stop())
    unmap_compiler()
    runner.start()
    notify("READY=1")
    if foreground:
        foreground(runner)
    while not runner.wait(1.0):
        trim_heap()
        unmap_compiler()
        if runner.healthy:
            notify("WATCHDOG=1")
    notify("STOPPING=1")


def notify(state: str) -> None:
    """Does nothing outside a `Type=notify` service."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            abstract = address.startswith("@")
            channel.sendto(state.encode(), "\0" + address[1:] if abstract else address)
