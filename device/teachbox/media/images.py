"""Pictures in any form to upright sRGB arrays, and those to a model's size."""

import io
import math
import os
import warnings
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from teachbox.core.arrays import Picture
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.colour import array_to_rgb, image_to_rgb

Size: TypeAlias = tuple[int, int]  # width, height

MAX_PIXELS = 110_000_000

# Not all that Pillow knows: some of its formats are read by running other programs.
_FORMATS = ("JPEG", "PNG", "HEIF", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000")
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


def load_picture(
    item: str | os.PathLike[str] | Image.Image | NDArray[Any] | bytes,
    region: Region = WHOLE_FRAME,
    size: Size | None = None,
) -> Picture:
    """The whole picture as a viewer shows it; given a size, with only the detail that it needs."""
    if isinstance(item, np.ndarray):
        return array_to_rgb(item)
    if not isinstance(item, str | os.PathLike | Image.Image | bytes):
        raise InputError(f"A picture is a path, an image or an array, not {type(item).__name__}.")
    name = "The picture" if isinstance(item, Image.Image | bytes) else os.fspath(item)
    try:
        if isinstance(item, Image.Image):
            return _shown(item)
        with io.BytesIO(item) if isinstance(item, bytes) else Path(item).open("rb") as file:
            return _decode(file, region, size)
    except Image.DecompressionBombError:
        trouble = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels"
    except UnidentifiedImageError:
        trouble = "it is damaged, or not a JPEG, PNG, HEIC, WebP, AVIF, GIF, BMP or TIFF picture"
    except MemoryError:
        trouble = "there is not enough memory for it"
    except Exception as error:  # decoders raise nearly anything on damaged files
        trouble = getattr(error, "strerror", None) or "it is damaged or cut short"
    raise InputError(f"{name} can't be read: {trouble}.")


def is_still(data: bytes) -> bool:
    """Whether it starts like a picture, even like one that is damaged or too large."""
    _prepare_pillow()
    try:
        Image.open(io.BytesIO(data), formats=_FORMATS)
    except Exception as error:
        return not isinstance(error, UnidentifiedImageError)
    return True


def crop_and_resize(picture: Picture, region: Region, size: Size) -> Picture:
    """Crop to the region and stretch to the size. Every frame and file passes through here."""
    from teachbox.media.resize import resize_bilinear  # loads numba

    height, width, _ = picture.shape
    return resize_bilinear(picture, region.pixels(width, height), size)


def turn(picture: Picture, degrees: int) -> Picture:
    """The picture turned clockwise by a multiple of 90 degrees."""
    return np.ascontiguousarray(np.rot90(picture, -degrees // 90))


def encode_jpeg(picture: Picture, quality: int = 85) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=quality)
    return file.getvalue()


@cache
def _prepare_pillow() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(depth_images=False, aux_images=False)
    # Odd metadata and large sizes are dealt with here; Pillow's remarks on them would be printed.
    warnings.filterwarnings("ignore", module=r"PIL\.")


def _decode(file: IO[bytes], region: Region, size: Size | None) -> Picture:
    _prepare_pillow()
    image = Image.open(file, formats=_FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    image.decodermaxblock = _BLOCK_BYTES
    if size is None:
        return _shown(image)
    width = math.ceil(_SPARE_DETAIL * size[0] / region.width)
    height = math.ceil(_SPARE_DETAIL * size[1] / region.height)
    if _orientation(image) in _SIDEWAYS:
        width, height = height, width
    image.draft(None, (width, height))
    return _shown(image, shrink=min(image.width // width, image.height // height))


def _shown(image: Image.Image, shrink: int = 1) -> Picture:
    image.load()  # first, because some formats turn themselves upright as they load
    upright = _UPRIGHT.get(_orientation(image))
    image = image_to_rgb(image, shrink)
    return array_to_rgb(np.asarray(image if upright is None else image.transpose(upright)))


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # viewers show a picture whose metadata is damaged
        return 1
