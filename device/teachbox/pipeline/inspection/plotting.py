"""A picture with its flaw map laid over it."""

from collections.abc import Iterable
from itertools import starmap
from typing import cast

import numpy as np
from PIL import Image, ImageDraw

from teachbox.core.arrays import Picture
from teachbox.core.prediction import Prediction
from teachbox.errors import InputError
from teachbox.pipeline.framewise import Clearest, majority, outcome_of
from teachbox.sources.base import Frame

_FAINTEST = 0.6  # of the limit; nothing below is tinted
_OPACITY = 150
_AMBER, _RED, _GREEN = (255, 176, 0), (255, 32, 32), (32, 200, 96)


def plotted(answers: Iterable[tuple[Frame, Prediction]]) -> tuple[Prediction, Picture]:
    """The verdict on a picture or a video, and the frame that shows it best, drawn over."""
    clearest = Clearest[tuple[Frame, Prediction]]()

    def noted(frame: Frame, answer: Prediction) -> Prediction:
        clearest.offer(answer, (frame, answer))
        return answer

    if (verdict := majority(starmap(noted, answers))) is None:
        raise InputError("There is no picture to plot.")
    frame, answer = clearest[outcome_of(verdict)]
    return verdict, _drawn(cast(Picture, frame.data), answer)


def _drawn(picture: Picture, prediction: Prediction) -> Picture:
    """Amber where a part comes near the limit, red where it is past it, and `area` outlined."""
    image = Image.fromarray(picture)
    if prediction.flaw_map:
        left, top, right, bottom = prediction.flaw_map.region.pixels(*image.size)
        coarse = Image.fromarray(prediction.flaw_map.values.astype(np.float32))
        values = np.asarray(coarse.resize((right - left, bottom - top), Image.Resampling.BICUBIC))
        opacity = _OPACITY * ((values - _FAINTEST) / (1 - _FAINTEST)).clip(0, 1)
        tint = np.where(values[..., None] < 1, _AMBER, _RED).astype(np.uint8)
        image.paste(Image.fromarray(tint), (left, top), Image.fromarray(opacity.astype(np.uint8)))
    if area := prediction.area:
        corners = area.left, area.top, area.left + area.width, area.top + area.height
        box = (np.array(corners) * (image.size * 2)).tolist()
        colour = _RED if prediction.faulty else _GREEN
        ImageDraw.Draw(image).rectangle(box, outline=colour, width=1 + max(image.size) // 300)
    return np.asarray(image)
