"""A network between browser and device that can stall, as Wi-Fi does: nothing is lost or closed."""

import socket
import threading
from contextlib import ExitStack, suppress

from teachbox.web.login_link import Site


class Relay(ExitStack):
    def __init__(self, device):
        super().__init__()
        self._port = device.port
        self._listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._flowing = threading.Event()
        self.held = b""  # what has come during a stall, from either side
        self.site = Site(f"http://127.0.0.1:{self._listener.getsockname()[1]}/", device.site.token)
        self.resume()
        self.callback(self.resume)
        self.callback(self._listener.shutdown, socket.SHUT_RDWR)
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self):
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self.enter_context(self._listener.accept()[0])
                far = self.enter_context(socket.create_connection(("127.0.0.1", self._port)))
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self._flowing.is_set():
                    self.held += data
                    self._flowing.wait()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
