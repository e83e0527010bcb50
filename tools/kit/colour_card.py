"""A picture whose colour order and rotation can be read back after any codec."""

import numpy as np

RED, GREEN, BLUE, WHITE = (220, 30, 30), (30, 220, 30), (30, 30, 220), (240, 240, 240)
UPRIGHT = [RED, GREEN, BLUE, WHITE]  # clockwise from the top left


def quarters(width=160, height=120):
    picture = np.empty((height, width, 3), np.uint8)
    x, y = width // 2, height // 2
    picture[:y, :x], picture[:y, x:], picture[y:, x:], picture[y:, :x] = UPRIGHT
    return picture


def assert_quarters(picture, turned=0, within=12):
    height, width, _ = picture.shape
    places = (1, 1), (1, 3), (3, 3), (3, 1)
    found = [picture[y * height // 4, x * width // 4] for y, x in places]
    np.testing.assert_allclose(found, np.roll(UPRIGHT, turned // 90, axis=0), atol=within)
