"""Cameras over HTTP, with the habits of real firmware."""

import base64
import hashlib
import io
import itertools
import logging
import re
import subprocess
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from teachbox.media.images import encode_jpeg
from teachbox.sources.base import Frame, MissingFrame
from teachbox.sources.jpegs import split_jpegs
from teachbox.sources.opening import open_source
from teachbox.sources.settings import SourceSettings
from tests.needs import program
from tests.sources.servers import serving
from tools.kit.colour_card import assert_quarters, quarters
from tools.kit.waiting import next_arrival

JPEG = encode_jpeg(quarters())
MULTIPART = "multipart/x-mixed-replace;boundary=edge"


class Request(BaseHTTPRequestHandler):
    def reply(self, body=JPEG, status=200, kind="image/jpeg", length=True, **headers):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if length:
            self.send_header("Content-Length", len(body) if length is True else length)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def camera(answer, address="http://{}/", medium="picture", **settings):
    """What arrives from a camera that answers so. Each request has its `number`, from 0."""
    numbers = itertools.count()

    class Handler(Request):
        def do_GET(self):
            self.number = next(numbers)
            answer(self)

    with serving(Handler) as host:
        source = open_source(address.format(host), medium, SourceSettings(**settings))
        with closing(source):
            yield iter(source)


def assert_unbroken(arrivals, count):
    first, *later = frames = list(itertools.islice(arrivals, count))
    assert [each for each in frames if isinstance(each, MissingFrame)] == []
    assert all(frame.continues for frame in later)
    assert_quarters(first.data)
    assert_quarters(later[-1].data)


def saved(kind):
    Image.fromarray(quarters()).save(file := io.BytesIO(), kind)
    return file.getvalue()


def lingering(request):
    request.reply(length=len(JPEG) + 48)
    request.rfile.read()


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: request.reply(length=False),
        lambda request: request.reply(length=len(JPEG) + 48),
        lambda request: request.reply(length=len(JPEG) - 2),
        lingering,
        lambda request: request.reply(kind="text/html"),
        lambda request: request.reply(b"\r\n" + JPEG),
        lambda request: request.reply(saved("PNG"), kind="image/png"),
        lambda request: request.reply(saved("BMP"), kind="application/octet-stream"),
        lambda request: request.reply(b"--edge\r\n\r\n" + JPEG, kind=MULTIPART),
    ],
)
def test_snapshots_however_they_are_sent(answer):
    with camera(answer, fps=20) as arrivals:
        assert_unbroken(arrivals, 4)


@pytest.mark.parametrize(
    "fail",
    [
        lambda request: request.reply(b"busy", 503),
        lambda request: request.reply(b"<html>Try again</html>", kind="text/html"),
        lambda request: request.reply(b""),
        lambda request: request.reply(JPEG[: len(JPEG) // 2], length=len(JPEG)),
        lambda request: None,
        lambda request: request.rfile.read(),
    ],
)
def test_a_snapshot_that_fails_is_ridden_over(fail):
    def answer(request):
        fail(request) if request.number == 2 else request.reply()

    with camera(answer, fps=20) as arrivals:
        assert_unbroken(arrivals, 5)


def test_a_run_of_failures_is_a_loss_with_its_cause():
    def answer(request):
        request.reply(b"", 503) if request.number else request.reply()

    with camera(answer, timeout=1) as arrivals:
        next_arrival(arrivals, MissingFrame, lambda lost: "busy" in lost.reason)


def test_a_camera_that_is_slower_than_the_timeout_is_kept():
    with camera(lambda request: (time.sleep(1.5), request.reply()), timeout=1) as arrivals:
        assert_unbroken(arrivals, 3)


def test_snapshots_are_asked_for_twice_a_second_at_most():
    began = time.monotonic()
    with camera(Request.reply) as arrivals:
        assert_unbroken(arrivals, 4)
    assert time.monotonic() - began >= 1.5


TYPE, LENGTH = b"Content-Type: image/jpeg\r\n", b"Content-Length: %d\r\n\r\n" % len(JPEG)


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        (MULTIPART, TYPE + LENGTH + JPEG + b"\r\n--edge\r\n"),
        (MULTIPART, b"--edge\r\n" + LENGTH + JPEG),
        (MULTIPART, b"\n--other\nContent-Length: 5\n\n" + JPEG + bytes(30)),
        (MULTIPART, b"--edge\r\n\r\n" + JPEG[:-2] + b"\r\n"),
        ("text/plain", b"--edge\r\n" + TYPE + LENGTH + JPEG),
        ("video/x-motion-jpeg", JPEG),
    ],
    ids=["boundary after", "no type", "all wrong", "no end", "no multipart", "bare"],
)
def test_mjpeg_however_it_is_framed(kind, part):
    def answer(request):
        assert request.number == 0
        request.reply(b"", kind=kind, length=False)
        while True:
            request.wfile.write(part)
            time.sleep(0.02)

    with camera(answer) as arrivals:
        assert_unbroken(arrivals, 4)


@given(st.integers(1, 3000))
def test_jpegs_are_split_whole_in_chunks_of_any_size_and_past_a_thumbnail(size):
    nested = JPEG[:2] + b"\xff\xe1" + (len(JPEG) + 2).to_bytes(2) + JPEG + JPEG[2:]
    stream = io.BytesIO(b"--\xff\r\n".join([b"", JPEG, nested, JPEG]))
    assert list(split_jpegs(iter(lambda: stream.read(size), b""))) == [JPEG, nested, JPEG]


@pytest.mark.parametrize(
    ("kind", "start"),
    [("image/jpeg", JPEG[:-2]), (MULTIPART, JPEG[:-2]), ("image/png", saved("PNG")[:40])],
    ids=["snapshot", "stream", "png"],
)
def test_a_picture_that_never_ends_is_given_up(kind, start):
    def answer(request):
        request.reply(start[:700], kind=kind, length=False)
        while True:
            request.wfile.write(b"\1" * 2**16)

    with camera(answer, timeout=15) as arrivals:
        assert "over 32 MB" in next(arrivals).reason


def digest_camera(algorithm, password):
    def digest(*parts):
        method = algorithm.replace("-", "").lower()
        return hashlib.new(method, ":".join(parts).encode()).hexdigest()

    def answer(request):
        nonce = str(request.number // 4)  # goes stale now and then
        said = dict(re.findall(r'(\w+)="?([^",]*)', request.headers.get("Authorization", "")))
        nonces = nonce, said.get("nc", ""), said.get("cnonce", "")
        secret, asked = digest("me", "cam", password), digest("GET", request.path)
        if said.get("response") == digest(secret, *nonces, "auth", asked):
            return request.reply()
        challenge = f'Digest realm="cam", qop="auth", nonce="{nonce}", algorithm={algorithm}'
        return request.reply(b"", 401, WWW_Authenticate=challenge)

    return answer


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_digest(algorithm):
    with camera(digest_camera(algorithm, "p@ss é"), "http://me:p@ss é@{}/a?b=1", fps=20) as frames:
        assert_unbroken(frames, 6)


@pytest.mark.parametrize(
    ("challenge", "cause"),
    [
        ('Digest realm="a", nonce="1", algorithm=SHA-512-256', "asks for SHA-512-256 digest"),
        ('Digest realm="a", nonce="1", algorithm=SHA-256', "refuses the user name or password"),
        ("NTLM", "asks for NTLM"),
    ],
)
def test_a_refused_login_is_named_truly(challenge, cause):
    def answer(request):
        request.reply(b"", 401, WWW_Authenticate=challenge)

    with camera(answer, "http://me:secret@{}/") as arrivals:
        assert cause in next(arrivals).reason


@pytest.mark.parametrize("password", ["a#b c", "50%", "x%40d", "a+b&c!", "é/?@:", "a%41"])
@pytest.mark.parametrize("place", ["login", "query", "path"])
def test_any_password_works_as_typed_and_reaches_no_log(password, place, caplog):
    caplog.set_level(logging.DEBUG)
    address = {
        "login": f"http://me:{password}@{{}}/snap",
        "query": f"http://{{}}/snap?user=me&pwd={password}&n=1",
        "path": f"http://{{}}/user=me_password={password}_channel=1",
    }[place]

    def answer(request):
        basic = base64.b64encode(f"me:{password}".encode()).decode()
        if (
            request.headers["Authorization"] == f"Basic {basic}"
            or parse_qs(urlsplit(request.path).query).get("pwd") == [password]
            or unquote(request.path) == f"/user=me_password={password}_channel=1"
        ):
            request.reply()
        else:
            request.reply(b"", 401, WWW_Authenticate='Basic realm="cam"')

    with camera(answer, address, fps=20) as arrivals:
        assert_unbroken(arrivals, 2)
    assert "user=me" not in caplog.text


def film(options, seconds=4):
    Path("still.jpg").write_bytes(JPEG)
    inputs = f"-v error -loop 1 -r 10 -i still.jpg -f lavfi -i sine -t {seconds}"
    command = f"{inputs} -g 10 -preset ultrafast -pix_fmt yuv420p {options}"
    subprocess.run([program("ffmpeg"), *command.split()], check=True)


def files(request):
    """Behind a login, and in parts if asked."""
    if not request.headers["Authorization"]:
        return request.reply(b"", 401, WWW_Authenticate='Basic realm="cam"')
    content = Path(urlsplit(request.path).path[1:]).read_bytes()
    start, end = re.findall(r"(\d+)-(\d*)", request.headers.get("Range", "0-"))[0]
    part = content[int(start) : int(end or len(content)) + 1]
    status = 206 if request.headers["Range"] else 200
    return request.reply(part, status, "application/octet-stream", Accept_Ranges="bytes")


@pytest.mark.parametrize(
    "options",
    [
        "-movflags frag_keyframe+empty_moov a.mp4",
        "-b:a 400k a.mp4",
        "a.ts",
        "a.m3u8",
        "-hls_segment_type fmp4 a.m3u8",
        "-hls_time 1 -hls_flags single_file a.m3u8",
    ],
)
def test_mp4_and_hls(options):
    film(options)
    address = f"http://me:secret@{{}}/{options.split()[-1]}?src=door"
    with camera(files, address) as arrivals:
        assert_unbroken(arrivals, 3)
    with camera(files, address, "sound") as arrivals:
        blocks = [next(arrivals).data for _ in range(12)]
    sound = np.concatenate(blocks)[-16_000:]
    assert np.abs(np.fft.rfft(sound)).argmax() == 440


def test_a_stream_over_8k_is_called_that():
    film("-s 8192x4608 -c:v libx264 -an a.ts", seconds=0.2)
    with camera(files, "http://me:secret@{}/a.ts") as arrivals:
        assert "over the limit of 8K" in next_arrival(arrivals, MissingFrame).reason


def test_a_frame_of_video_that_never_ends_is_given_up():
    film("-an a.h264")

    def answer(request):
        request.reply(Path("a.h264").read_bytes(), kind="video/h264", length=False)
        while True:
            request.wfile.write(b"\1" * 2**16)

    with camera(answer, timeout=15) as arrivals:
        assert "over 32 MB" in next_arrival(arrivals, MissingFrame).reason


def test_a_stream_of_other_pictures_is_named():
    part = b"--edge\r\nContent-Type: image/png\r\n\r\n" + saved("PNG")
    with camera(lambda request: request.reply(part, kind=MULTIPART)) as arrivals:
        assert "streams PNG pictures" in next(arrivals).reason


def test_live_hls_is_kept_while_its_next_segment_is_awaited():
    film("-hls_time 1 -hls_list_size 0 a.m3u8")
    began = None

    def answer(request):
        nonlocal began
        began = began or time.monotonic()
        if request.path == "/live":
            return request.reply(b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlist?id=1\n")
        if request.path.startswith("/list"):
            ready = 1 if time.monotonic() - began < 3 else 2
            listed = "".join(f"#EXTINF:1,\na{number}.ts?id=1\n" for number in range(ready))
            return request.reply(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{listed}".encode())
        return request.reply(Path(request.path[1:].partition("?")[0]).read_bytes())

    with camera(answer, "http://{}/live", timeout=1.5) as arrivals:
        assert_unbroken(arrivals, 12)


@pytest.mark.parametrize("link", ["file://{}", "file:{}", "concat:{}", "crypto+file://{}"])
def test_a_playlist_leads_to_no_local_file(link):
    film("a.ts", seconds=1)
    segment = link.format(Path("a.ts").absolute())
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n#EXT-X-ENDLIST\n"
    with camera(lambda request: request.reply(playlist.encode())) as arrivals:
        assert "Can't read" in next(arrivals).reason


def test_a_playlist_takes_the_login_to_no_other_server():
    film("a.ts", seconds=1)
    logins = []

    class Other(Request):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.reply(b"", 401, WWW_Authenticate='Basic realm="cam"')

    with serving(Other) as other:
        segment = f"#EXTINF:1,\nhttp://{other}/a.ts\n"
        Path("a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{segment}#EXT-X-ENDLIST\n")
        with camera(files, "http://me:secret@{}/a.m3u8") as arrivals:
            next_arrival(arrivals, MissingFrame)
    assert set(logins) == {None}


def test_a_picture_that_stays_the_very_same_is_marked_as_frozen():
    with camera(Request.reply, timeout=0.3, fps=10) as arrivals:
        assert not next_arrival(arrivals, Frame).frozen
        next_arrival(arrivals, Frame, lambda frame: frame.frozen)
