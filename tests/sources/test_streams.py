import itertools
import logging
import re
import signal
import socketserver
import ssl
import subprocess
import time
import traceback
from contextlib import closing

import av
import numpy as np
import pytest

from teachbox.errors import SourceError
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.network import NetworkCamera
from teachbox.sources.opening import open_source, redact
from teachbox.sources.settings import SourceSettings
from teachbox.sources.stream import video_track
from teachbox.sources.url import meanings
from tests.needs import program
from tests.sources.scenes import frames, write_video
from tests.sources.servers import RtspCamera, serving
from tools.kit.colour_card import assert_quarters, quarters
from tools.kit.http_camera import PASSWORD, HttpCamera
from tools.kit.waiting import eventually, next_arrival


def http_camera(tls=None):
    return closing(HttpCamera([quarters()], fps=50, password=PASSWORD, tls=tls))


@pytest.fixture
def http():
    with http_camera() as camera:
        yield camera


@pytest.fixture
def rtsp(tmp_path):
    with closing(RtspCamera(tmp_path)) as camera:
        yield camera


def opened(spec, **settings):
    return closing(open_source(spec, "picture", SourceSettings(**settings)))


def test_rtsp_with_a_login_is_followed_through_a_stall_and_a_restart(rtsp, capfd, caplog):
    caplog.set_level(logging.DEBUG)
    seen = []
    with opened(f"rtsp://admin:{PASSWORD}@{rtsp.host}/door", timeout=1.5) as source:
        arrivals = (seen.append(arrival) or arrival for arrival in source)

        def follows(shade):
            rtsp.shade = shade
            eventually(
                lambda: abs(next_arrival(arrivals, Frame).data[60, 80].mean() - shade) < 10, 60
            )

        follows(50)
        assert_quarters(seen[-1].data)
        rtsp.server.send_signal(signal.SIGSTOP)
        next_arrival(arrivals, MissingFrame)
        assert all(isinstance(next(arrivals), MissingFrame) for _ in range(4))
        rtsp.server.send_signal(signal.SIGCONT)
        follows(150)
        rtsp.kill()
        eventually(lambda: "refused" in next_arrival(arrivals, MissingFrame).reason)
        rtsp.start()
        follows(250)
    assert source.name == f"rtsp://{rtsp.host}"
    said = [arrival.reason for arrival in seen if isinstance(arrival, MissingFrame)]
    said = "\n".join([*said, caplog.text, *capfd.readouterr()])
    assert not any(part in said for part in ("p@ss", "p%40ss", "w0rd", "admin"))


def test_rtsp_builds_no_lag_behind_a_slow_reader(rtsp):
    with opened(f"rtsp://admin:{PASSWORD}@{rtsp.host}/door") as source:
        arrivals = iter(source)
        next_arrival(arrivals, Frame)
        time.sleep(1)
        rtsp.shade = 200
        time.sleep(2)
        assert next_arrival(arrivals, Frame).data[60, 80].mean() == pytest.approx(200, abs=10)


def test_rtsp_that_is_offered_only_over_udp(tmp_path):
    with (
        closing(RtspCamera(tmp_path, "udp")) as camera,
        opened(f"rtsp://admin:{PASSWORD}@{camera.host}/door") as source,
    ):
        assert_quarters(next_arrival(iter(source), Frame).data)


@pytest.mark.parametrize(
    ("algorithms", "cause"),
    [(["SHA-256"], "asks for SHA-256 digest"), (["SHA-256", "MD5"], "refuses the user name")],
)
def test_a_digest_that_ffmpeg_lacks_is_not_called_a_wrong_password(algorithms, cause):
    challenges = "".join(
        f'WWW-Authenticate: Digest realm="cam", nonce="1", algorithm="{each}"\r\n'
        for each in algorithms
    )

    class Refusing(socketserver.StreamRequestHandler):
        def handle(self):
            while request := b"".join(itertools.takewhile(bytes.strip, self.rfile)).decode():
                number = re.search(r"CSeq: \d+", request)[0]
                self.wfile.write(f"RTSP/1.0 401 No\r\n{number}\r\n{challenges}\r\n".encode())

    with serving(Refusing) as host, opened(f"rtsp://admin:right@{host}/door") as source:
        assert cause in next(iter(source)).reason


def test_a_wrong_rtsp_password_is_named_as_the_cause(rtsp):
    with opened(f"rtsp://admin:wrong@{rtsp.host}/door") as source:
        arrivals = iter(source)
        eventually(lambda: "refuses the user name or password" in next(arrivals).reason)


@pytest.mark.parametrize("path", ["stream", "snapshot.jpg", "snapshot?channel=1"])
def test_mjpeg_and_snapshots(http, path):
    with opened(f"http://admin:{PASSWORD}@{http.host}/{path}", rotation=90, timeout=15) as source:
        arrivals = iter(source)
        _, *later = (next(arrivals) for _ in range(4))
    for frame in later:
        assert frame.continues
        assert_quarters(frame.data, turned=90)
    assert (http.requests == 2) == (path == "stream")


def test_a_certificate_that_nobody_vouches_for_gets_no_password_unless_asked():
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -keyout key.pem -out cert.pem"
    subprocess.run([program("openssl"), *make.split()], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    with http_camera(tls) as camera:
        spec = f"https://admin:{PASSWORD}@{camera.host}/stream"
        with opened(spec, timeout=15) as source:
            assert "verify_tls = false" in next(iter(source)).reason
        assert camera.requests == 0
        with opened(spec, verify_tls=False) as source:
            assert_quarters(next_arrival(iter(source), Frame).data)


def test_a_stream_of_garbage_counts_as_lost(http):
    with opened(f"http://admin:{PASSWORD}@{http.host}/stream", timeout=0.5) as source:
        arrivals = iter(source)
        frames(arrivals, 2)
        good, http.jpegs = http.jpegs, [bytes(900)]
        next_arrival(arrivals, MissingFrame)
        http.jpegs = good
        assert_quarters(next_arrival(arrivals, Frame).data)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://admin:wrong@{}/stream?pwd=secret", "refuses the user name or password"),
        (f"http://admin:{PASSWORD}@{{}}/typo?pwd=secret", "no stream at that path"),
        (f"http://admin:{PASSWORD}@{{}}/", "not a stream"),
    ],
)
def test_errors_name_the_cause_and_no_password(http, address, cause):
    spec = address.format(http.host)
    with pytest.raises(SourceError, match=cause) as caught:
        next(NetworkCamera(spec, video_track(0), SourceSettings()).captures())
    assert "admin" not in "".join(traceback.format_exception(caught.value))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("b_frames", [0, 2])
def test_frames_that_nobody_asks_for_are_skipped_up_to_a_key_frame(b_frames):
    greys = [np.full((48, 64, 3), 5 * count, np.uint8) for count in range(50)]
    options = {"x264-params": f"keyint=10:scenecut=0:bframes={b_frames}:qp=10"}
    with av.open(write_video("a.ts", greys, options=options)) as container:
        captures = list(video_track(0).captures(container))
    assert captures[5]().mean() == pytest.approx(5 * (9 - b_frames), abs=3)
    assert captures[49]().mean() == pytest.approx(5 * (49 - b_frames), abs=3)


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("rtsp://me:secret@cam:554/live", "rtsp://cam:554"),
        ("RTSP://me:se@cr/et#secret?@[::1]/live", "rtsp://[::1]"),
        ("rtsp://me:12/secret@cam/live", "rtsp://cam"),
        ("rtsp://me:ab/secret==@cam/live", "rtsp://cam"),
        ("http://cam/video?user=me&pwd=secret", "http://cam"),
        ("rtsp://cam/user=me_password=secret_channel=1", "rtsp://cam"),
        ("http://cam/video?pwd=top@secret", "the stream"),
        ("rtsp://me:top@secret/x=y@cam", "the stream"),
        ("rtsp://me:secret", "the stream"),
        ("rtsp:/me:secret@cam", "the stream"),
        ("me:secret@cam/live", "the stream"),
        ("cam/video?pwd=secret", "the stream"),
        ("picamera:1", "picamera:1"),
    ],
)
def test_redaction(spec, shown):
    assert redact(spec) == shown


@pytest.mark.parametrize("spec", ["rtsp:/me:secret@cam", "ftp://me:secret@cam", "me:secret@cam"])
def test_a_mistyped_address_is_refused_without_being_quoted(spec):
    with pytest.raises(SourceError, match="looks like rtsp://") as caught:
        open_source(spec, "picture")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("spec", "escaped"),
    [
        ("rtsp://me:a@b/c@cam/live", "rtsp://me:a%40b%2Fc@cam/live"),
        ("rtsp://me:a%40b%@cam", "rtsp://me:a%40b%25@cam"),
        ("http://cam:81/v?pwd=a@b", "http://cam:81/v?pwd=a@b"),
        ("http://cam/v?pwd=a#b é%", "http://cam/v?pwd=a%23b%20%C3%A9%25"),
        ("http://cam/stream#top", "http://cam/stream"),
        ("rtsp://home/me:%E9@cam/live", "rtsp://home%2Fme:%E9@cam/live"),
        ("rtsp://10.0.0.2:554/me/a@b/live", "rtsp://10.0.0.2:554/me/a@b/live"),
    ],
)
def test_escaping(spec, escaped):
    assert meanings(spec)[0].url_with_login == meanings(escaped)[0].url_with_login == escaped
