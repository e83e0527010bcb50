import socket
import stat
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography import x509

import teachbox
from teachbox.cli import main
from teachbox.errors import ConfigError
from teachbox.live.runner import Runner
from teachbox.web import addresses, server
from teachbox.web.credentials import Credentials
from teachbox.web.login_link import qr_code
from teachbox.web.server import serve
from teachbox.web.settings import WebSettings
from tests.drawn import views
from tests.web.rig import ANY_PORT, running

HTTPS = WebSettings(port=0, https=True)


def command(*arguments, config=""):
    Path("config.toml").write_text(f'data = "state"\n{config}\n[[watcher]]\nname = "desk"')
    return CliRunner().invoke(main, [*arguments, "--config", "config.toml"])


def idle(settings=ANY_PORT):
    return serve(Runner([]), settings, Path("state"))


def test_it_is_on_loopback_by_default_and_https_anywhere_else():
    assert (WebSettings().host, WebSettings().secure) == ("127.0.0.1", False)
    assert WebSettings(host="0.0.0.0").secure
    assert WebSettings(host="door.local").secure


def test_token_and_certificate_are_made_once_and_private():
    with running(settings=HTTPS) as device:
        assert device.site.link.startswith("https://127.0.0.1:")
        assert "Secure" in device.request("GET", "/").headers["Set-Cookie"]
    made = {path: path.read_bytes() for path in Path("state/web").iterdir()}
    with idle(HTTPS) as site:
        assert site.token == device.site.token
    assert {path: path.read_bytes() for path in made} == made
    assert {path.name for path in made} == {"token", "certificate.pem"}
    if sys.platform != "win32":
        assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}


def test_it_takes_the_users_certificate_and_key():
    Credentials(Path("own")).tls_context(HTTPS)
    certificate, mark, key = Path("own/web/certificate.pem").read_text().partition("-----BEGIN PRI")
    Path("certificate").write_text(certificate)
    Path("key").write_text(mark + key)
    with idle(WebSettings(port=0, certificate="certificate", key="key")) as site:
        assert site.address.startswith("https:")
    assert not Path("state/web/certificate.pem").exists()
    for key, cause in (None, "its own key"), ("gone", "gone can't be used: No such file"):
        with pytest.raises(ConfigError, match=cause):
            idle(WebSettings(port=0, certificate="certificate", key=key)).__enter__()


def test_an_emptied_token_file_lets_nobody_in():
    Path("state/web").mkdir(parents=True)
    Path("state/web/token").write_text("\n")
    with pytest.raises(ConfigError, match="delete it"):
        idle().__enter__()


def test_a_busy_default_port_is_passed_over_and_a_chosen_one_is_not(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with idle(WebSettings()) as site:
            assert f":{port}/" not in site.address
        with pytest.raises(ConfigError, match=f"port {port}: .*in use; change"):
            idle(WebSettings(port=port)).__enter__()


def test_link_gives_the_running_server_or_else_the_configured_one(monkeypatch):
    with idle() as site:
        printed = command("link").output
    assert site.link in printed
    assert qr_code(site.link) in printed
    assert command("link", "--token").output == f"{site.token}\n"
    monkeypatch.setattr(addresses, "network_addresses", lambda: ["192.0.2.7"])
    printed = command("link", config='[web]\nhost = "0.0.0.0"').output
    assert f"https://192.0.2.7:8750/?token={site.token}" in printed
    assert "turned off" in command("link", config="[web]\nenabled = false").output
    assert "needs HTTPS" in command("link", "--sync").output


def test_another_device_syncs_by_the_pairing_link_until_it_is_unpaired():
    with running(settings=HTTPS) as device:
        device.box.teach("mug", views("mug"))
        teachbox.open("other").close()
        link = command("link", "--sync").output.strip()
        assert command("sync", link, "--store", "other").exit_code == 0
        with teachbox.open("other") as other:
            assert other.classes() == {"mug": 4}
        command("link", "--unpair")
        assert command("sync", link, "--store", "other").exit_code == 1


def test_the_certificate_began_before_apple_limited_how_long_one_lasts():
    Credentials(Path("state")).tls_context(WebSettings())
    certificate = x509.load_pem_x509_certificate(Path("state/web/certificate.pem").read_bytes())
    assert certificate.not_valid_before_utc < datetime(2019, 7, 1, tzinfo=UTC)
