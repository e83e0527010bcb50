"""Loopback ports for servers that can't pick their own."""

import socket
from contextlib import ExitStack


def free_ports(count):
    """All are held open at once, so that no two are the same."""
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def free_port():
    return free_ports(1)[0]
