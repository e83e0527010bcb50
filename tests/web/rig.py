"""A running device with a camera that tests point at things, and a client for its API."""

import http.client
import json
import ssl
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

import teachbox
from teachbox.config import load_config
from teachbox.demo.source import DemoSource
from teachbox.errors import SourceError
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.media.images import encode_jpeg
from teachbox.service.assembly import assemble
from teachbox.sources.deferred import DeferredSource
from teachbox.web.addresses import page_address
from teachbox.web.credentials import Credentials
from teachbox.web.login_link import Site, running_settings
from teachbox.web.server import serve
from teachbox.web.settings import WebSettings
from tests.drawn import view
from tools.kit.waiting import eventually, wait_for_frames

API = "/api/watchers/desk"
ANY_PORT = WebSettings(port=0)
STRIPES = np.tile(np.uint8([[0, 0, 0]] * 16 + [[255, 255, 255]] * 16), (480, 20, 1))


class Camera(DemoSource):
    def __init__(self):
        self.thing = "mug"
        super().__init__((self.look(number // 2 % 4), 0.1) for number in count())

    def look(self, number):
        return STRIPES if self.thing == "stripes" else view(self.thing, number)


def missing_source():
    def fail():
        raise SourceError(source.reason)

    source = DeferredSource("desk", fail)
    source.reason = "Nothing is plugged in."
    return source


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, site):
        self.site = site
        self.port = urlsplit(site.address).port
        self.authorised = {"Authorization": f"Bearer {site.token}"}

    def connect(self):
        if self.site.address.startswith("http:"):
            return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        trust = ssl.create_default_context(cafile="state/web/certificate.pem")
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=trust)

    def request(self, method, path, body=None, headers=None):
        """A path without a leading slash is the watcher's. Headers replace the token's."""
        path = path if path.startswith("/") else f"{API}/{path}".removesuffix("/")
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(self.connect()) as connection:
            connection.request(method, path, body, self.authorised if headers is None else headers)
            response = connection.getresponse()
            endless = response.headers["Content-Type"] == "text/event-stream"
            return Reply(response.status, response.headers, b"" if endless else response.read())

    def ask(self, method, path, body=None):
        reply = self.request(method, path, body)
        assert reply.status == 200, reply.body
        return reply.json

    def upload(self, *parts, to="files"):
        """Each part is a label, or a file's name and content."""
        body = b""
        for part in parts:
            if isinstance(part, str):
                field, content = 'name="label"', part.encode()
            else:
                field, content = f'name="file"; filename="{part[0]}"', part[1]
            body += f"--EDGE\r\nContent-Disposition: form-data; {field}\r\n\r\n".encode()
            body += content + b"\r\n"
        headers = self.authorised | {"Content-Type": "multipart/form-data; boundary=EDGE"}
        return self.request("POST", to, body + b"--EDGE--\r\n", headers)

    @contextmanager
    def events(self):
        """Gives a function that reads on to the next event of a name, and returns its data."""

        def next_named(name):
            while response.readline() != f"event: {name}\n".encode():
                assert not response.isclosed()
            return json.loads(response.readline().removeprefix(b"data: "))

        with closing(self.connect()) as connection:
            connection.request("GET", f"{API}/events", headers=self.authorised)
            response = connection.getresponse()
            yield next_named

    def metric(self, name):
        lines = self.request("GET", "/metrics").body.decode().splitlines()
        return sum(float(each.split()[-1]) for each in lines if each.startswith(f"teachbox_{name}"))


class Device(Client):
    def __init__(self, runner, site):
        super().__init__(site)
        self.runner = runner
        self.watcher = runner.watchers["desk"]
        self.box = self.watcher.box
        self.camera = runner.loops[0].source

    def wait_for_frames(self, frames=2):
        wait_for_frames(self.watcher, frames)

    def push(self, thing, number=0):
        return self.ask("POST", "frame", encode_jpeg(view(thing, number)))

    def show(self, thing):
        self.camera.thing = thing
        self.wait_for_frames()


@contextmanager
def running(source=None, settings=ANY_PORT, *, model=None, store="store", others=(), demo=False):
    with ExitStack() as stack:
        folders = {"desk": store} | {name: name for name in others}
        watchers = [
            Watcher(name, stack.enter_context(teachbox.open(folder, model=model)))
            for name, folder in folders.items()
        ]
        runner = Runner([SourceLoop(source or Camera(), watchers)])
        site = stack.enter_context(serve(runner, settings, Path("state"), demo=demo))
        stack.enter_context(runner).start()
        eventually(lambda: watchers[0].reading or watchers[0].lost, 120)
        yield Device(runner, site)


def write_config(text="", source="push"):
    """For one watcher, whose table the text goes on with."""
    path = Path("config.toml")
    head = "data = 'state'\nweb.port = 0\n[[watcher]]\nname = 'desk'\nstore = 'store'\n"
    path.write_text(f"{head}source = '{source}'\n{text}")
    return path


@contextmanager
def configured(text="", source="push"):
    """As `run` sets it up from a config."""
    config = load_config(write_config(text, source))
    with ExitStack() as stack:
        runner = assemble(config, stack, patient=False)
        runner.start()
        watcher, credentials = runner.watchers["desk"], Credentials(config.data_folder)
        eventually(lambda: watcher.source_up or watcher.lost, 120)
        address = page_address(running_settings(config.web, credentials))
        yield Device(runner, Site(address, credentials.token()))
