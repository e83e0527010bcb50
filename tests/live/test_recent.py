from types import SimpleNamespace

import numpy as np

from teachbox.core.prediction import Prediction
from teachbox.core.region import WHOLE_FRAME
from teachbox.live import recent
from teachbox.live.events import Reading
from teachbox.pipeline.base import Sample


def test_a_lasting_doubt_leaves_room_and_does_not_hide_a_visitor(monkeypatch):
    watcher = SimpleNamespace(teaching=None, region=WHOLE_FRAME)
    remembered = recent.Moments(watcher)
    unknown = Prediction(None, "parcel", 1.0, {"parcel": 1.0})
    for second in range(1000):
        monkeypatch.setattr(recent, "time", SimpleNamespace(monotonic=lambda now=second: now))
        vector = np.float32([0, 1] if second == 900 else [1, 0])
        watcher.reading = Reading(None, unknown, Sample(vector, vector, second))
        remembered.on_event(watcher.reading)
        if second == 900:
            noted = [moment.noted for moment in remembered.recent()]
    assert noted == [900, 508, 252, 124, 60, 28, 12, 4, 0]
    assert len(remembered.recent()) == 12
