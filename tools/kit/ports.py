"""Loopback ports for servers that can't pick their own."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager

from tools.kit.waiting import eventually


def free_ports(count):
    """All are held open at once, so that no two are the same."""
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def free_port():
    return free_ports(1)[0]


@contextmanager
def serving(command, port, **options):
    """Run a server, and wait until it listens."""

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            eventually(listens)
            yield process
        finally:
            process.terminate()
