"""One part fails, and the others go on."""

from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from gpiozero import Device

from teachbox import Box
from teachbox.config import load_config
from teachbox.errors import SourceError
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from teachbox.service.assembly import assemble
from tests.controls.rig import Camera
from tests.drawn import view
from tools.kit.http_camera import HttpCamera
from tools.kit.waiting import eventually, wait_for_frames


class Broken:
    name, live = "the broken camera", True

    def __init__(self, error):
        self._error = error

    def __iter__(self):
        raise self._error

    def close(self):
        pass


@pytest.mark.parametrize(
    ("error", "reason"), [(SourceError("It hangs."), "It hangs."), (KeyError(), "log says why")]
)
def test_a_source_that_fails_for_good_is_only_lost_while_another_works(error, reason):
    with Box("store") as box:
        broken, working = Watcher("broken", box), Watcher("working", box)
        loops = [
            SourceLoop(Broken(error), [broken]),
            SourceLoop(Camera([view("mug")]).source(), [working]),
        ]
        with Runner(loops) as runner:
            runner.start()
            assert reason in eventually(lambda: broken.lost)
            assert broken.trigger().result(30).label is None
            wait_for_frames(working)
            assert (runner.wait(0), runner.healthy) == (False, True)
            runner.stop()
            assert runner.wait()


def test_the_last_source_that_fails_ends_the_run():
    with Box("store") as box:
        loops = [
            SourceLoop(Broken(SourceError("It hangs.")), [Watcher(name, box)]) for name in "ab"
        ]
        with Runner(loops) as runner:
            runner.start()
            with pytest.raises(SourceError, match="hangs"):
                runner.wait(30)
            assert not runner.healthy


def test_a_service_runs_without_its_pins_its_broker_and_one_of_its_sources(monkeypatch, caplog):
    monkeypatch.setattr(Device, "pin_factory", None)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "nothing")
    Path("empty").mkdir()
    with closing(HttpCamera([view("mug")])) as camera, ExitStack() as stack:
        Path("config.toml").write_text(
            "web.enabled = false\nmqtt = { host = '127.0.0.1', ca_file = 'gone.pem' }\n"
            f"[[watcher]]\nsource = '{camera.url}'\ncontrols.one_button = 17\n"
            "[[watcher]]\nname = 'other'\nsource = 'empty'\n"
        )
        runner = assemble(load_config(Path("config.toml")), stack, patient=True)
        runner.start()
        wait_for_frames(runner.watchers["default"])
        assert "no pictures" in eventually(lambda: runner.watchers["other"].lost)
    assert "without its pins. `controls` needs GPIO pins" in caplog.text
    assert "without MQTT. `mqtt.ca_file`" in caplog.text
