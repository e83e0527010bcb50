"""What can be checked quickly; tools/checks/deploy.sh really installs."""

import os
import subprocess
from pathlib import Path

from teachbox.config import load_config
from tests.needs import program

ROOT = Path(__file__).parents[2]


def deploy(*arguments, **stand_ins):
    """Run deploy.sh with these programs replaced, and with no way to change the system."""
    blocked = dict.fromkeys(["sudo", "flock", "ssh"], "exit 99")
    for name, script in (blocked | stand_ins).items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    environment = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "HOME": str(Path.cwd())}
    command = [program("bash"), ROOT / "deploy.sh", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_shellcheck():
    scripts = [ROOT / "deploy.sh", ROOT / ".ci/run", *ROOT.glob("tools/checks/*.sh")]
    assert subprocess.run([program("shellcheck"), *scripts]).returncode == 0


def test_a_32_bit_system_is_refused_in_plain_words():
    result = deploy(dpkg="echo armhf")
    assert result.returncode == 1
    assert result.stderr.startswith("This system is 32-bit, and teachbox needs a 64-bit one")


def test_an_option_is_never_taken_for_a_host():
    result = deploy("-oProxyCommand=x")
    assert (result.returncode, result.stderr[:6]) == (1, "Usage:")


def test_systemd_accepts_the_unit():
    unit = (ROOT / "firmware_config" / "teachbox.service").read_text()
    Path("teachbox.service").write_text(
        unit.replace("/opt/teachbox/current/bin/teachbox", program("true"))
    )
    command = [program("systemd-analyze"), "verify", "./teachbox.service"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0
    assert "teachbox.service" not in result.stderr


def test_the_default_config_needs_no_screen():
    config = load_config(ROOT / "firmware_config" / "config.toml")
    (watcher,) = config.watchers
    assert config.store_of(watcher) == Path("/var/lib/teachbox/stores/default")
    assert (config.web.loopback, config.web.secure) == (False, True)
    assert watcher.controls.one_button is not None
