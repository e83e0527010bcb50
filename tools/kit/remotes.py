"""Real servers on loopback, and a short way to sync."""

import json
import secrets
import socket
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import urllib3
from minio import Minio
from minio.error import MinioException

from teachbox.sync.background import sync_once
from teachbox.sync.opening import open_remote
from teachbox.sync.peer.pairing import PairingLink
from teachbox.sync.peer.server import answer
from teachbox.sync.remote import SyncCounts
from teachbox.sync.settings import SyncSettings
from tools.kit.ports import free_ports
from tools.kit.waiting import eventually

BUCKET = "fleet"
KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}


def sync(store, spec, **settings):
    with closing(open_remote(str(spec), SyncSettings(**settings))) as remote:
        sync_once(store, remote, counts := SyncCounts())
    return counts


@contextmanager
def seaweed(weed, folder):
    """Yields the port of an S3 server that has BUCKET and takes KEYS, and a client of it."""
    key, secret = KEYS.values()
    identity = {
        "name": "tester",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = "s3", "master", "volume", "filer"
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    options = {
        **dict(zip(names, ports, strict=True)),
        **dict.fromkeys(["ip", "ip.bind", "s3.ip.bind"], "127.0.0.1"),
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 64,
        "volume.minFreeSpace": 0,
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
        "s3.config": "s3.json",
        "dir": ".",
    }
    command = [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    http = urllib3.PoolManager(retries=False)
    client = Minio(f"127.0.0.1:{ports[0]}", key, secret, secure=False, http_client=http)

    def ready():
        assert server.poll() is None, (folder / "log").read_text()
        with suppress(urllib3.exceptions.HTTPError, MinioException):
            return client.bucket_exists(BUCKET) or client.make_bucket(BUCKET)
        return False

    try:
        eventually(ready, 120)
        sockets = psutil.Process(server.pid).net_connections()
        assert {s.laddr.ip for s in sockets} | {s.raddr.ip for s in sockets if s.raddr} == {
            "127.0.0.1"
        }
        yield ports[0], client
    finally:
        server.kill()
        server.wait()


class Meter:
    """A relay to a loopback port that counts bytes both ways, and plain HTTP requests."""

    def __init__(self, port):
        self.bytes = self.requests = 0
        self.target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._lock = threading.Lock()
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def take(self):
        """The bytes and requests since the last call."""
        with self._lock:
            counts, self.bytes, self.requests = (self.bytes, self.requests), 0, 0
        return counts

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self.target))
                for ends in (near, far), (far, near):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                with self._lock:
                    self.bytes += len(data)
                    self.requests += data.count(b" HTTP/1.1\r\n")
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Host(ThreadingHTTPServer):
    """A peer behind HTTPS. Its store, settings and token can be changed as it runs."""

    def __init__(self, store, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.store, self.settings, self.token = store, SyncSettings(), secrets.token_urlsafe()
        self.request_sizes = []
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
        command = ["openssl", *request.split(), "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.fingerprint = sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()
        self.link = self.link_through(self.server_port)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def link_through(self, port):
        return PairingLink(f"https://127.0.0.1:{port}/sync/main", self.fingerprint, self.token)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, message = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.request_sizes.append(len(message))
        allowed = self.headers["Authorization"] == f"Bearer {server.token}"
        reply = answer(server.store, server.settings, message) if allowed else b""
        self.send_response(200 if allowed else 401)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass
