"""The run command as a real process, on files and on a loopback MJPEG camera."""

import json
import os
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from teachbox import Box
from teachbox.demo.source import DemoSource
from teachbox.live import runner as runner_module
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.media.images import load_picture
from teachbox.service import process as service
from tests.drawn import save_video, save_views, view, views
from tools.kit.command import TEACHBOX, json_lines
from tools.kit.http_camera import HttpCamera
from tools.kit.waiting import eventually

pty = pytest.importorskip("pty", reason="these tests need a Unix terminal and signals")


@pytest.fixture
def camera():
    with closing(HttpCamera([view("mug")])) as camera:
        yield camera


@contextmanager
def running(*arguments, **popen):
    with subprocess.Popen([*TEACHBOX, "run", "--no-web", *arguments], **popen) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_label(process, label, watcher="default"):
    deadline = time.monotonic() + 60
    for line in process.stdout:
        assert time.monotonic() < deadline, line
        answer = json.loads(line)
        if (answer["label"], answer["watcher"]) == (label, watcher):
            return
    pytest.fail("run ended")


def taught_store(folder="store"):
    with Box(folder) as box:
        for label in "mug", "apple":
            box.teach(label, views(label))
    return "--store", folder


def test_teaching_real_photos_by_key_survives_a_restart(camera, photos):
    flowers, hands, rubbish = (
        [load_picture(path) for path in sorted((photos / folder).iterdir())[:8]]
        for folder in ("flowers/sunflowers", "rock-paper-scissors/rock", "rubbish/cardboard")
    )
    terminal, far_end = pty.openpty()
    screen = bytearray()

    def shows(text):
        screen.extend(os.read(terminal, 65536))
        return text.encode() in screen

    def press(key, scene, then):
        camera.show(scene)
        settled = time.monotonic() + 1
        eventually(lambda: shows("") and time.monotonic() > settled)
        screen.clear()
        os.write(terminal, key.encode())
        eventually(lambda: shows(then))

    flags = "--source", camera.url, "--store", "store", "--class", "flower", "--class", "[b]hand"
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with running(*flags, stdin=far_end, stdout=far_end, env=environment) as process:
        eventually(lambda: shows("Nothing taught yet"), 90)
        press("1", flowers, 'taught "flower"')
        press("2", hands, 'taught "[b]hand"')
        press("3", rubbish, 'taught "class 3')
        press("u", rubbish, "undid teach")
        assert shows("fps")
        os.write(terminal, b"q")
        assert process.wait(30) == 0
    for end in terminal, far_end:
        os.close(end)

    with Box("store") as box:
        assert list(box.classes()) == ["flower", "[b]hand"]
    with running(*flags, "--json", stdout=subprocess.PIPE) as process:
        for scene, label in (hands, "[b]hand"), (flowers, "flower"):
            camera.show([photo for photo in scene for _ in range(20)])  # long enough to settle
            wait_for_label(process, label)


def test_it_follows_another_process_and_writes_nothing_itself(camera):
    def stamps():
        files = (path for path in Path("store").rglob("*") if not path.name.endswith("-shm"))
        return {path: path.stat().st_mtime_ns for path in files}

    with running("--source", camera.url, "--json", *taught_store(), stdout=subprocess.PIPE) as run:
        wait_for_label(run, "mug")
        before = stamps()
        camera.show(views("apple"))
        wait_for_label(run, "apple")
        assert stamps() == before
        with Box("store") as box:
            box.rename("apple", "fruit")
            wait_for_label(run, "fruit")
            box.teach("key", views("key"))
            camera.show([view("key", 9)])
            wait_for_label(run, "key")
        run.terminate()
        assert run.wait(30) == 0


def test_two_watchers_share_one_camera(camera):
    taught_store("left"), taught_store("right")
    camera.show([np.hstack([view("mug"), view("apple")])])
    Path("config.toml").write_text(
        "".join(
            f"[[watcher]]\nname = '{side}'\nstore = '{side}'\nsource = '{camera.url}'\n"
            f"region = [{left}, 0, 0.5, 1]\n"
            for side, left in (("left", 0), ("right", 0.5))
        )
    )
    with running("--config", "config.toml", "--json", stdout=subprocess.PIPE) as run:
        wait_for_label(run, "mug", "left")
        wait_for_label(run, "apple", "right")
    assert camera.requests == 1


def test_a_video_gives_a_line_for_every_frame(tmp_path):
    video = save_video(tmp_path / "film.mp4", [view("mug", 9)] * 10 + [view("apple", 9)] * 10)
    command = [*TEACHBOX, "run", "--json", "--source", video, *taught_store()]
    lines = json_lines(subprocess.check_output(command, text=True))
    assert [line["best"] for line in lines] == ["mug"] * 10 + ["apple"] * 10
    assert [line["label"] for line in lines] == ["mug"] * 11 + ["apple"] * 9


def test_a_folder_is_not_smoothed_and_its_bad_files_are_named(tmp_path):
    save_views(tmp_path / "mixed" / "a", "mug", 2)
    save_views(tmp_path / "mixed" / "b", "apple", 1)
    Path("mixed/a/broken.jpg").write_text("junk")
    command = [*TEACHBOX, "run", "--no-web", "--json", "--source", "mixed", *taught_store()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert [line["label"] for line in json_lines(done.stdout)] == ["mug", "mug", "apple"]
    assert (done.returncode, "broken.jpg" in done.stderr) == (1, True)


def test_the_watchdog_starves_when_the_loop_hangs(monkeypatch):
    monkeypatch.setattr(runner_module, "_HUNG_SECONDS", 2)
    monkeypatch.setattr(service.signal, "signal", lambda *_: None)
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    turning = threading.Event()
    turning.set()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, Box("store") as box:
        systemd.bind("notify")
        systemd.settimeout(30)
        box.embed(view("mug"))
        watcher = Watcher("desk", box)
        watcher.subscribe(lambda event: turning.wait())
        source = DemoSource(iter(lambda: (view("mug"), 0.05), None))
        with Runner([SourceLoop(source, [watcher])]) as runner:
            serving = threading.Thread(target=service.serve, args=[runner])
            serving.start()
            try:
                assert [systemd.recv(64), systemd.recv(64)] == [b"READY=1", b"WATCHDOG=1"]
                turning.clear()
                systemd.settimeout(2)
                with pytest.raises(TimeoutError):
                    [systemd.recv(64) for _ in range(5)]
            finally:
                turning.set()
                runner.stop()
                serving.join()
