import numpy as np

from teachbox.core.prediction import Prediction
from teachbox.live.doubts import Doubts
from teachbox.live.events import Reading
from teachbox.pipeline.base import Sample


def test_a_lasting_doubt_leaves_room_and_does_not_hide_a_visitor():
    def reading(second):
        vector = np.float32([0, 1] if second == 900 else [1, 0])
        return Reading(None, unknown, Sample(vector, vector, second))

    doubts, unknown = Doubts(), Prediction(None, "parcel", 1.0, {"parcel": 1.0})
    picked = [second for second in range(901) if doubts.picks(reading(second), second)]
    assert picked == [0, 4, 12, 28, 60, 124, 252, 508, 900]
