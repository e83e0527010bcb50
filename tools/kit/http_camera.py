"""An IP camera on loopback: MJPEG at /stream, single JPEGs at /snapshot, and a home page."""

import base64
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice

from teachbox.media.images import encode_jpeg

PASSWORD = "p@ss/w0rd #1?é%zz"  # with all that a URL must escape


class HttpCamera(ThreadingHTTPServer):
    """Streams its pictures round and round. Given a password, it lets only `admin` in."""

    def __init__(self, pictures, *, fps=20, password=None, tls=None, frames_per_stream=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.fps, self.password, self.frames_per_stream = fps, password, frames_per_stream
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}/stream"
        self.requests = 0
        self.closed = threading.Event()
        self.show(pictures)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def show(self, pictures):
        self.jpegs = list(map(encode_jpeg, pictures))

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if not self._authorised():
            self._begin(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": 0})
        elif self.path == "/stream":
            self._begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            with suppress(OSError):  # the viewer has left
                self._stream()
        elif self.path.startswith("/snapshot"):
            self._begin(200, {"Content-Length": len(jpeg := self.server.jpegs[0])})
            self.wfile.write(jpeg)
        elif self.path == "/":
            page = b"<html><body>Welcome to your camera</body></html>"
            self._begin(200, {"Content-Type": "text/html", "Content-Length": len(page)})
            self.wfile.write(page)
        else:
            self.send_error(404)

    def _authorised(self):
        password = self.server.password
        login = base64.b64encode(f"admin:{password}".encode()).decode()
        return password is None or self.headers["Authorization"] == f"Basic {login}"

    def _stream(self):
        camera = self.server
        for number in islice(count(), camera.frames_per_stream):
            jpegs = camera.jpegs  # read once, as `show` may replace it
            jpeg = jpegs[number % len(jpegs)]
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
            if camera.closed.wait(1 / camera.fps):
                return

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
