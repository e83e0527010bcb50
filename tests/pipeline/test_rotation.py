import numpy as np
import pytest

import teachbox
from teachbox.core.region import WHOLE_FRAME
from teachbox.media.images import crop_and_resize
from teachbox.media.jfif import pixel_aspect_of
from teachbox.pipeline.augmentation import rotated
from teachbox.pipeline.teaching import sample_from_media


def bar(length, height):
    """In the middle of a frame that is twice as wide as it is high."""
    frame = np.zeros((200, 400, 3), np.uint8)
    frame[100 - height // 2 : 100 + height // 2, 200 - length // 2 : 200 + length // 2] = 255
    return frame


def test_a_stretched_crop_turns_as_its_scene_does():
    lying, upright = (
        crop_and_resize(frame, WHOLE_FRAME, (100, 100)) for frame in (bar(160, 40), bar(40, 160))
    )
    assert np.abs(rotated(lying, 90, 2.0).astype(int) - upright).mean() < 3


def test_a_stored_crop_keeps_its_proportions_when_it_is_embedded_anew():
    with teachbox.open("store") as box:
        [example] = box.store.examples(box.teach("bar", bar(160, 40)).id)
        sample = sample_from_media(box.modality, box.store.media(example.id))
        assert pixel_aspect_of(box.modality.encode(sample)) == pytest.approx(2)
