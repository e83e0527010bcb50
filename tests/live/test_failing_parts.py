"""One part fails, and the others go on."""

import pytest

from teachbox import Box
from teachbox.errors import SourceError
from teachbox.live.runner import Runner, SourceLoop
from teachbox.live.watcher import Watcher
from tests.controls.rig import Camera
from tests.drawn import view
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
