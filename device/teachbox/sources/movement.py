"""Where a decoded video frame shows movement, in blocks."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

import av
import numpy as np
from numpy.typing import NDArray

from teachbox.core.region import Region

Brightness: TypeAlias = NDArray[np.int16]  # [row, column]: the sum of a block's points
Mask: TypeAlias = NDArray[np.bool_]  # [row, column]

_ACROSS = 60  # blocks, at least
_BLOCK = 4  # points along a block's side
_MIN_CHANGE = 5  # in a block's mean, of 255
_MIN_SHIFT = 1.5  # pixels
_SHIFTED_SIDE = 32  # pixels: a block of four macroblocks
_MIN_SHIFTED = 0.7  # of a block; noise gives stray vectors, but seldom side by side
_STRAYS = 3  # blocks that noise may shift even so
_IGNORED = 0.003  # of a region's blocks, such as the digits of a camera's clock


def brightness(frame: av.VideoFrame) -> Brightness:
    """Of a frame whose first plane is 8-bit luma."""
    plane, step = frame.planes[0], _step(frame)
    luma = np.ndarray((plane.height, plane.line_size), np.uint8, memoryview(plane))
    points = luma[::step, : frame.width : step]
    height, width = points.shape
    padded = np.zeros((height + -height % _BLOCK, width + -width % _BLOCK), np.int16)
    padded[:height, :width] = points
    # Sums of slices, since numpy is slow along a short axis.
    strips = reduce(np.add, (padded[row::_BLOCK] for row in range(_BLOCK)))
    return reduce(np.add, (strips[:, column::_BLOCK] for column in range(_BLOCK)))


def changed(one: Brightness, other: Brightness) -> Mask:
    if one.shape != other.shape:
        return np.ones(one.shape, bool)
    return np.asarray(np.abs(one - other) > _MIN_CHANGE * _BLOCK**2)


def shifted(frame: av.VideoFrame) -> Mask:
    """By the encoder's own motion vectors, if the decoder was asked to export them."""
    shape = -(-frame.height // _SHIFTED_SIDE), -(-frame.width // _SHIFTED_SIDE)
    if not (exported := frame.side_data.get("MOTION_VECTORS")):
        return np.zeros(shape, bool)
    vectors = exported.to_ndarray()
    shifts = np.abs(vectors["motion_x"]) + np.abs(vectors["motion_y"])
    moved = vectors[shifts >= _MIN_SHIFT * vectors["motion_scale"]]
    blocks = moved["dst_y"] // _SHIFTED_SIDE, moved["dst_x"] // _SHIFTED_SIDE
    places, sizes = np.ravel_multi_index(blocks, shape, "clip"), moved["w"] * moved["h"].astype(int)
    areas = np.bincount(places, sizes, shape[0] * shape[1]).reshape(shape)
    mask = np.asarray(areas >= _MIN_SHIFTED * _SHIFTED_SIDE**2)
    return mask & (np.count_nonzero(mask) > _STRAYS)


def matters(mask: Mask, regions: Sequence[Region], turned: int) -> bool:
    """The regions are of the picture once it is turned clockwise by so many degrees."""
    mask = np.rot90(mask, -turned // 90)
    boxes = (region.pixels(mask.shape[1], mask.shape[0]) for region in regions)
    return any(mask[top:low, left:right].mean() > _IGNORED for left, top, right, low in boxes)


def _step(frame: av.VideoFrame) -> int:
    """In pixels, from one point to the next."""
    return max(frame.width // (_ACROSS * _BLOCK), 1)
