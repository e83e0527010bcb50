import logging
import re
import socket
from pathlib import Path

import pytest

from teachbox.web.credentials import Credentials
from teachbox.web.server import application
from teachbox.web.settings import WebSettings
from tests.web.rig import ANY_PORT, API, running


def every_route(device):
    """From the router itself, so that no new route can be missed."""
    with application(device.runner, ANY_PORT, Credentials(Path("state"))) as app:
        for route in app.router.routes():
            path = route.resource.canonical.replace("/static", "/static/main.js")
            for kind in ("takes", "examples") if "{kind}" in path else [None]:
                yield route.method, path.format(id="0", kind=kind)


def statuses(device, headers):
    routes = [*every_route(device), ("GET", "/no/such/route")]
    assert len(routes) > 40
    return {route: device.request(*route, headers=headers).status for route in routes}


@pytest.mark.parametrize(
    "headers",
    [{}, {"Authorization": "Bearer "}, {"Authorization": "Bearer wröng"}, {"Cookie": "teachbox=x"}],
)
def test_every_route_but_health_needs_the_token(device, headers):
    for (_, path), status in statuses(device, headers).items():
        assert status == (200 if path == "/health" else 401), path


@pytest.mark.parametrize(
    "foreign",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": ""},
    ],
    ids=str,
)
def test_every_route_refuses_another_site_even_with_the_token(device, foreign):
    assert set(statuses(device, device.authorised | foreign).values()) == {403}


def test_the_docs_describe_every_route(device):
    docs = (Path(__file__).parents[2] / "docs" / "http-api.md").read_text()
    for method, path in every_route(device):
        short = re.sub(r"/0\b", "/ID", path.removeprefix(f"{API}/")).replace("desk", "NAME")
        assert method == "HEAD" or f"`{method} {short.replace('main.js', 'FILE')}`" in docs


def test_the_link_sets_a_cookie_that_scripts_cannot_read(device):
    from_a_dashboard = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    reply = device.request("GET", f"/?token={device.site.token}", headers=from_a_dashboard)
    cookie = reply.headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert device.request("GET", "frame", headers={"Cookie": cookie.split(";")[0]}).status == 200


def test_it_answers_to_its_own_names():
    with running(settings=WebSettings(port=0, names=("Door.Example",))) as device:
        own = socket.gethostname().partition(".")[0]
        for host in "localhost:1", "[::1]:80", "door.example", f"{own}.local.":
            assert device.request("GET", "/health", headers={"Host": host}).status == 200


def test_the_sync_token_is_good_only_for_sync_and_only_while_paired(device):
    credentials = Credentials(Path("state"))
    peer = {"Authorization": f"Bearer {credentials.pair()}"}
    admitted = {path for (_, path), status in statuses(device, peer).items() if status != 401}
    assert admitted == {"/health", "/sync/desk"}
    credentials.unpair()
    assert device.request("POST", "/sync/desk", headers=peer).status == 401


def test_the_watching_token_changes_nothing_and_fetches_no_backup(taught):
    token = Credentials(Path("state")).make_watch_token()
    before = taught.box.store.latest_change(), taught.box.store.bindings.all()
    answers = statuses(taught, {"Authorization": f"Bearer {token}"})
    admitted = {route for route, status in answers.items() if status != 403}
    own = "", "/events", "/frame", "/history", "/history/counts", "/history/0", "/moments"
    kept = (f"/{kind}/0/{part}" for kind in ("history", "moments") for part in ("picture", "media"))
    paths = ["/metrics", "/api/watchers", "/health", *(API + each for each in (*own, *kept))]
    assert admitted == {("HEAD", "/health"), *(("GET", path) for path in paths)}
    assert answers["GET", f"{API}/backup"] == 403
    assert (taught.box.store.latest_change(), taught.box.store.bindings.all()) == before
    Path("state/web/watch-token").unlink()
    assert taught.request("GET", f"frame?token={token}", headers={}).status == 401


def test_static_files_stay_within_their_folder(device):
    for path in "/static/../auth.py", "/static/%2e%2e/auth.py", "/static/":
        assert device.request("GET", path).status in (403, 404)


def test_the_token_stays_out_of_logs(device, caplog, capfd, monkeypatch):
    caplog.set_level(logging.DEBUG)
    token = device.site.token
    monkeypatch.setattr(device.box, "purge", lambda: 1 / 0)
    assert device.request("POST", f"purge?token={token}").status == 500
    for request in f"GET /?token={token} HTTP/9\r\n\r\n", f"GET /?token={token}{'x' * 9000}\r\n":
        with socket.create_connection(("127.0.0.1", device.port)) as connection:
            connection.sendall(request.encode())
            assert b" 400 " in connection.recv(100)
    assert "ZeroDivisionError" in caplog.text
    assert token not in caplog.text + "".join(capfd.readouterr()) + repr(device.site)
