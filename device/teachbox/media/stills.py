"""Decoding a picture's file, within the memory that it may take."""

import math
import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import cache
from typing import IO, TypeAlias, cast

import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from teachbox.core.arrays import Picture
from teachbox.core.region import Region
from teachbox.errors import InputError
from teachbox.media import memory
from teachbox.media.colour import array_to_rgb, image_to_rgb
from teachbox.media.kinds import HEAD_BYTES, WEBP, kind_of, why_unreadable

_Size: TypeAlias = tuple[int, int]

MAX_PIXELS = 110_000_000
MAX_SIDE = 65_535  # as for a JPEG; each row and column costs memory of its own

# Not all that Pillow knows: some of its formats are read by running other programs.
_FORMATS = ("JPEG", "PNG", "HEIF", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000")
_WANTED = "a JPEG, PNG, HEIC, WebP, AVIF, GIF, BMP or TIFF picture"
# How many times the picture's own memory each decoder takes, as measured.
_OVERHEAD = {"GIF": 2, "HEIF": 2, "TIFF": 2.75, "AVIF": 3.5, "WEBP": 4.25, "JPEG2000": 5}
_KEPT_BYTES = 14  # for a pixel of the result, on its way to an upright array
_LEAST_KEPT_BYTES = 10 * memory.MEGABYTE
_LEAST_ROWS = 0.95
# A reduced picture keeps this much more detail than is asked for, so that the final resize decides
# how sharp the result is, as it does for a camera.
_SPARE_DETAIL = 1.5
_BLOCK_BYTES = 2**22  # a photo in one go, since the decoder waits for the GIL between blocks
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)

_pool = memory.Pool()


def read_still(open_file: Callable[[], IO[bytes]], region: Region, size: _Size | None) -> Picture:
    """Raises InputError with only the cause, for the caller to name the file."""
    with open_file() as file:
        head, file_bytes = file.read(HEAD_BYTES), file.seek(0, os.SEEK_END)
    allowance = memory.allowance(file_bytes)
    if file_bytes > allowance // 2:  # some decoders begin by reading all of it
        raise InputError(f"it is over the limit of {allowance // 2 // memory.MEGABYTE:,} MB.")
    turn = _webp_turn(head, allowance) if kind_of(head) is WEBP else nullcontext()
    try:
        with turn, open_file() as file:
            return _decode(file, region, size, allowance)
    except (InputError, MemoryError, Image.DecompressionBombError):
        raise
    except Exception:  # decoders raise nearly anything on damaged files
        pass
    from teachbox.media.salvage import salvage  # loads FFmpeg

    with _pool.reserved(memory.BUDGET, memory.BUDGET), open_file() as file:
        image = salvage(file, allowance)
        if image is None or max(image.size) > MAX_SIDE:
            raise InputError(f"{why_unreadable(head, _WANTED, ('still',))}.")
        width, height = _detail(image, region, size, allowance // 2)
        return as_shown(image, max(1, min(image.width // width, image.height // height)))


def as_shown(image: Image.Image, shrink: int = 1) -> Picture:
    upright = _UPRIGHT.get(_orientation(image))  # once loaded: some formats turn as they load
    image = image_to_rgb(image, shrink)
    return array_to_rgb(np.asarray(image if upright is None else image.transpose(upright)))


@cache
def _prepare_pillow() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(depth_images=False, aux_images=False)
    # The C library would keep smaller blocks, once freed, for the thread that used them.
    Image.core.set_block_size(2**26)  # type: ignore[attr-defined]
    # Odd metadata and large sizes are dealt with here; Pillow's remarks on them would be printed.
    warnings.filterwarnings("ignore", module=r"PIL\.")


def _webp_turn(head: bytes, allowance: int) -> AbstractContextManager[None]:
    """A WebP takes its memory as it is opened, so its turn must begin before that."""
    size, pixel_bytes = _webp_size(head), 4 * _OVERHEAD["WEBP"]
    memory.check_cost(*size, pixel_bytes, allowance)
    return _pool.reserved(round(math.prod(size) * (pixel_bytes + _KEPT_BYTES)), memory.BUDGET)


def _webp_size(head: bytes) -> _Size:
    def bits(offset: int, skip: int, count: int) -> int:
        return int.from_bytes(head[offset : offset + 4], "little") >> skip & (1 << count) - 1

    match head[12:16]:
        case b"VP8X":
            return bits(24, 0, 24) + 1, bits(27, 0, 24) + 1
        case b"VP8L":
            return bits(21, 0, 14) + 1, bits(21, 14, 14) + 1
    return bits(26, 0, 14), bits(28, 0, 14)


def _decode(file: IO[bytes], region: Region, size: _Size | None, allowance: int) -> Picture:
    _prepare_pillow()
    image = Image.open(file, formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if max(image.size) > MAX_SIDE:
        raise InputError(f"a side of it is over the limit of {MAX_SIDE:,} pixels.")
    image.decodermaxblock = _BLOCK_BYTES
    stored = image.size
    width, height = wanted = _detail(image, region, size, allowance)
    image.draft(None, wanted)
    cost = _decoding_cost(image, stored)
    memory.check_cost(*stored, cost / math.prod(stored), allowance - _LEAST_KEPT_BYTES)
    pixels = image.width * image.height
    shrink = max(
        min(image.width // width, image.height // height),
        math.ceil(math.sqrt(pixels * _KEPT_BYTES / (allowance - cost))),
    )
    cost += pixels * _KEPT_BYTES // shrink**2
    has_turn = image.format == "WEBP"
    with nullcontext() if has_turn else _pool.reserved(cost, memory.BUDGET), closing(image):
        _load(image)
        return as_shown(image, shrink)


def _detail(image: Image.Image, region: Region, size: _Size | None, allowance: int) -> _Size:
    """The size that is enough. Without a model's, that is all of it, as far as memory allows."""
    if size is None:
        whole = image.width * image.height * (4 + _KEPT_BYTES)
        shrink = 2 ** max(0, math.ceil(math.log(whole / allowance, 4)))
        return max(1, image.width // shrink), max(1, image.height // shrink)
    width = math.ceil(_SPARE_DETAIL * size[0] / region.width)
    height = math.ceil(_SPARE_DETAIL * size[1] / region.height)
    # Only a JPEG is reduced as it is decoded. To find a PNG's orientation would decode it now.
    sideways = (image.format != "PNG" or "exif" in image.info) and _orientation(image) in _SIDEWAYS
    return (height, width) if sideways else (width, height)


def _decoding_cost(image: Image.Image, stored: _Size) -> int:
    """In bytes, at its peak."""
    depth = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    overhead = _OVERHEAD.get(image.format or "", 1) + 4 * (image.mode == "F")  # scaled as a whole
    cost = round(image.width * image.height * depth * overhead)
    if isinstance(image, JpegImageFile) and image.info.get("progressive"):
        # Two bytes for each sample of the whole picture are held until the last scan.
        samples = [across * down for _, across, down, _ in image.layer]
        cost += 2 * math.prod(stored) * sum(samples) // max(samples)
    return cost


def _load(image: Image.Image) -> None:
    """A picture that lacks only its last few rows is as good as whole."""
    # Where rows come in order, the ones that never came are left as zeros.
    in_order = image.format in ("JPEG", "MPO", "PNG", "BMP", "PPM")
    if in_order:
        cast(ImageFile, image).load_prepare()  # or an error would drop the rows so far
    try:
        image.load()
    except OSError:
        if not in_order or image.info.get("interlace"):
            raise
        _, top, _, bottom = image.im.getbbox(False) or (0, 0, 0, 0)
        if bottom - top < _LEAST_ROWS * image.height:
            raise
        cast(ImageFile, image).tile = []


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # viewers show a picture whose metadata is damaged
        return 1
