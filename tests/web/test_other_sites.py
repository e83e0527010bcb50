"""The page behind nginx, and the API from the pages of other sites, in Chromium."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from teachbox.web.settings import WebSettings
from tests.needs import program
from tests.web.browser import add_class, answer, chromium, hold, visit
from tests.web.rig import API, running
from tools.kit.command import teachbox
from tools.kit.ports import free_port, free_ports, serving

DOCS = Path(__file__).parents[2] / "docs"


@contextmanager
def nginx(port, locations):
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    Path("nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {' '.join(f'{kind}_temp_path temp;' for kind in kinds)}\n"
        f"server {{ listen 127.0.0.1:{port};\n{locations} }} }}"
    )
    with serving([program("nginx"), "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"], port):
        yield


def test_the_page_works_under_a_prefix_with_the_docs_own_lines(patient):
    port, own_port = free_ports(2)
    url = f"http://127.0.0.1:{port}/teachbox"
    lines = (DOCS / "server.md").read_text().split("```nginx")[1].split("```")[0]
    with (
        running(settings=WebSettings(port=own_port, url=url), others=["shelf"]) as device,
        nginx(port, lines.replace("8750", str(own_port))),
        chromium() as browser,
        visit(browser, device) as page,
    ):
        add_class(page, "mug")
        hold(page, device, "mug")
        expect(answer(page)).to_contain_text("mug")
        expect(page.locator(".cover img")).to_have_js_property("complete", True)
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/teachbox"]
        page.get_by_label("Watcher").select_option("shelf")
        expect(page).to_have_url(f"{url}/?watcher=shelf")
        expect(answer(page)).to_have_text("Ready to learn")


def test_only_an_invited_site_with_a_token_gets_in_and_any_may_embed_a_picture():
    port = free_port()
    fetch = """([url, options]) => fetch(url, options).then(
        async (reply) => [reply.status, await reply.json()], () => "blocked")"""
    embed = """(src) => { const image = Object.assign(new Image(), { src });
        return image.decode().then(() => image.naturalWidth, () => 0) }"""
    listen = """(url) => new Promise((done) => new EventSource(url)
        .addEventListener("state", ({ data }) => done(JSON.parse(data).name)))"""
    with (
        running(settings=WebSettings(port=0, origins=(f"HTTP://LocalHost:{port}/",))) as device,
        nginx(port, "default_type text/html; return 200 sketch;"),
        chromium() as browser,
    ):
        Path("config.toml").write_text("data = 'state'")
        watch = teachbox("link", "--watch", "--config", "config.toml").stdout.strip()
        api, page = device.site.address + API[1:], browser.new_page()
        add = {"method": "POST", "body": '{"label": "mug"}', "headers": device.authorised}
        page.goto(device.site.link)

        page.goto(f"http://127.0.0.1:{port}")
        assert page.evaluate(fetch, [f"{api}/classes", add]) == "blocked"
        assert page.evaluate(fetch, [f"{api}?token={watch}", {}]) == "blocked"
        assert page.evaluate(embed, f"{api}/frame") == 0
        assert page.evaluate(embed, f"{api}/frame?token={watch}") == 640
        assert device.watcher.classes == {}

        page.goto(f"http://localhost:{port}")
        assert page.evaluate(fetch, [f"{api}/classes", add]) == [200, {"label": "mug"}]
        assert page.evaluate(fetch, [api, {}])[0] == 401
        assert page.evaluate(listen, f"{api}/events?token={watch}") == "desk"
        cookie = device.request("GET", "/").headers["Set-Cookie"].split(";")[0]
        invited = {"Origin": f"http://localhost:{port}", "Cookie": cookie}
        assert device.request("GET", "", headers=invited).status == 401


@pytest.mark.parametrize("origin", ["*", "null", "example.org", "https://example.org/sketch"])
def test_an_origin_is_one_site(origin):
    with pytest.raises(ValueError, match="one site"):
        WebSettings(origins=(origin,))


def test_the_health_command_follows_the_server():
    Path("config.toml").write_text("data = 'state'")
    with running(settings=WebSettings(port=0, https=True)) as device:
        teachbox("health", "--config", "config.toml")
    Path("config.toml").write_text(f"data = 'state'\nweb.port = {device.port}")
    assert "No teachbox answers" in teachbox("health", "--config", "config.toml", status=1).stderr
