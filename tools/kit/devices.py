"""Real `teachbox run` processes, all watching one loopback camera."""

import json
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

from tools.kit.colour_card import quarters
from tools.kit.command import TEACHBOX
from tools.kit.http_camera import PASSWORD, HttpCamera
from tools.kit.ports import free_port
from tools.kit.waiting import eventually


class Device:
    def __init__(self, folder, source, remotes):
        folder.mkdir()
        self.store, self.log, self._config = (
            folder / "store",
            folder / "log",
            folder / "config.toml",
        )
        self._config.write_text(
            f"data = '.'\nweb = {{ https = true, port = {free_port()} }}\n"
            f"[[watcher]]\nstore = 'store'\nsource = '{source}'\ncamera.fps = 10\n"
            f"sync = {{ remotes = {json.dumps(remotes)}, interval = 1 }}\n"
        )
        self.answer = None
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                self._line("run", "--json"),
                stdout=subprocess.PIPE,
                stderr=log,
                stdin=subprocess.DEVNULL,
            )
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()

    def command(self, *arguments):
        return subprocess.check_output(self._line(*arguments), text=True).strip()

    def wait_until(self, condition):
        def met():
            assert self._process.poll() is None, self.log.read_text()
            return self.answer and condition(self.answer)

        eventually(met, 120)

    def wait_for(self, label):
        self.wait_until(lambda answer: answer["label"] == label)

    def close(self):
        self._process.terminate()
        try:
            assert self._process.wait(60) == 0, self.log.read_text()
        finally:
            self._process.kill()
            self._listener.join()

    def _line(self, *arguments):
        return [*TEACHBOX, *arguments, "--config", self._config]

    def _listen(self):
        with self._process.stdout as lines:
            for line in lines:
                self.answer = json.loads(line)


@contextmanager
def two_devices(folder, remotes=()):
    with (
        closing(HttpCamera([quarters()], fps=50, password=PASSWORD)) as camera,
        ExitStack() as stack,
    ):
        source = f"http://admin:{quote(PASSWORD, safe='')}@{camera.host}/stream"
        devices = [
            stack.enter_context(closing(Device(folder / name, source, list(remotes))))
            for name in ("caller", "host")
        ]
        for device in devices:
            device.wait_for(None)
        yield devices
