"""Pictures in any form to upright sRGB arrays, and those to a model's size."""

import io
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from teachbox.core.arrays import Picture
from teachbox.core.region import WHOLE_FRAME, Region
from teachbox.errors import InputError
from teachbox.media.colour import array_to_rgb
from teachbox.media.stills import MAX_PIXELS, as_shown, read_still

Size: TypeAlias = tuple[int, int]  # width, height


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
            item.load()
            return as_shown(item)
        if isinstance(item, bytes):
            return read_still(lambda: io.BytesIO(item), region, size)
        return read_still(lambda: Path(item).open("rb"), region, size)
    except InputError as error:
        trouble = str(error)
    except Image.DecompressionBombError:
        trouble = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels."
    except MemoryError:
        trouble = "there is not enough memory for it."
    except Exception as error:
        trouble = f"{getattr(error, 'strerror', None) or 'it is damaged or cut short'}."
    raise InputError(f"{name} can't be read: {trouble}")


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
