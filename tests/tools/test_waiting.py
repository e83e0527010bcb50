from itertools import repeat

import pytest

from teachbox.sources.base import MissingFrame
from tools.kit.waiting import eventually, next_arrival


def test_a_wait_that_runs_out_fails():
    with pytest.raises(AssertionError, match="never came true"):
        eventually(lambda: False, seconds=0)
    arrivals = repeat(MissingFrame("Unplugged."))
    with pytest.raises(AssertionError, match="Unplugged"):
        next_arrival(arrivals, MissingFrame, lambda lost: "No sound" in lost.reason, seconds=0)
