"""Cameras on loopback."""

import base64
import hashlib
import json
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import av

from tests.needs import program
from tools.kit.colour_card import quarters
from tools.kit.http_camera import PASSWORD
from tools.kit.ports import free_port


@contextmanager
def serving(handler):
    """Gives the host and port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.handle_error = lambda *_: None  # the viewer hangs up
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class RtspCamera:
    """MediaMTX, fed H.264 whose middle shows `shade`."""

    def __init__(self, folder, transport="tcp"):
        self._transport = transport
        rtp = free_port() & ~1  # it must be even
        self.shade = 0
        self.host = f"127.0.0.1:{free_port()}"
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        config = {
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "rtspAddress": self.host,
            "rtspTransports": [transport],
            "rtpAddress": f"127.0.0.1:{rtp}",
            "rtcpAddress": f"127.0.0.1:{rtp + 1}",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "admin", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"door": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(config))
        self._command = [program("mediamtx"), folder / "mediamtx.yml"]
        self._closed = threading.Event()
        self.start()
        self._publisher = threading.Thread(target=self._publish)
        self._publisher.start()

    def start(self):
        self.server = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)

    def kill(self):
        self.server.kill()
        self.server.wait()

    def close(self):
        self._closed.set()
        self.kill()
        self._publisher.join()

    def _publish(self):
        address, options = f"rtsp://{self.host}/door", {"rtsp_transport": self._transport}
        while not self._closed.wait(0.2):
            with suppress(av.FFmpegError), av.open(address, "w", "rtsp", options) as output:
                stream = output.add_stream("libx264", 25, {"tune": "zerolatency", "g": "25"})
                stream.cctx.width, stream.cctx.height = 160, 120
                while not self._closed.wait(1 / 25):
                    picture = quarters()
                    picture[50:70, 70:90] = self.shade
                    output.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
