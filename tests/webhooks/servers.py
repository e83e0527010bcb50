"""Receivers on loopback: one that notes each request, and a real ntfy."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests

from tests.needs import program
from tools.kit.ports import free_port, serving


@pytest.fixture
def receiver():
    """It answers with its `statuses` in turn, then with 200, and only while it is `awake`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            state.awake.wait()
            with suppress(OSError):
                self.send_response(state.statuses.pop(0) if state.statuses else 200)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/s3cret"
        state = SimpleNamespace(url=url, requests=[], statuses=[], awake=threading.Event())
        state.awake.set()
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield state
        state.awake.set()
        server.shutdown()


@pytest.fixture
def ntfy(tmp_path):
    """A topic, and what a phone that subscribes to it is given."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [program("ntfy"), "serve", "--listen-http", f"127.0.0.1:{port}", "--base-url", url]

    def messages():
        lines = requests.get(f"{url}/door/json?poll=1", timeout=30).text.splitlines()
        return list(map(json.loads, lines))

    with serving([*command, "--attachment-cache-dir", tmp_path / "attachments"], port):
        yield SimpleNamespace(url=f"{url}/door", messages=messages)
