"""What `teachbox run` writes to a log."""

import subprocess
from pathlib import Path

import pytest

from tests.drawn import save_views
from tools.kit.command import TEACHBOX, refusal, teachbox


def test_the_token_stays_out_of_a_log(tmp_path):
    save_views(tmp_path / "photos", "mug", 1)
    Path("config.toml").write_text("[web]\nport = 0")
    with Path("log").open("w") as log:
        command = [*TEACHBOX, "run", "--source", "photos", "--config", "config.toml"]
        subprocess.run(command, stdout=log, stderr=log, check=True)
    token = teachbox("link", "--token").stdout.strip()
    assert "`teachbox link` lets you in" in Path("log").read_text()
    assert token not in Path("log").read_text()


@pytest.mark.parametrize("model", ["mobilenet", "whisper"])
@pytest.mark.parametrize(
    "source",
    [
        "127.0.0.1/user=a_password=hunter2",
        "localhost/user=a_password=hunter2",
        "127.0.0.1:554/admin/hunter2/stream",
        "admin:hunter2@127.0.0.1",
        "rtsp:/127.0.0.1/hunter2",
        "rtps://127.0.0.1/hunter2",
    ],
)
def test_a_mistyped_address_is_refused_without_being_repeated(source, model):
    Path("config.toml").write_text(f'[[watcher]]\nmodel = "{model}"\nsource = "{source}"')
    sentence = refusal("run", "--config", "config.toml", "--no-web")
    assert "looks like rtsp://" in sentence
    assert "hunter2" not in sentence
