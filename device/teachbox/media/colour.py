"""Every way of storing colour, to 8-bit sRGB."""

import io
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from teachbox.core.arrays import Picture
from teachbox.errors import InputError

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_BACKGROUND = "white"  # behind whatever is transparent
_BAND_PIXELS = 2**20
_OVERSHOOT = 0.25  # of the range: what sharpening or bicubic resizing leaves in a float picture


def image_to_rgb(image: Image.Image, shrink: int = 1) -> Image.Image:
    """The colours that a viewer shows, in a picture `shrink` times smaller."""
    rows = max(1, _BAND_PIXELS // image.width // shrink) * shrink
    plain = image.mode in ("RGB", "L") and not image.has_transparency_data
    if plain or image.height <= rows or image.mode == "F":  # floats are scaled by their peak
        return _converted(image, shrink)
    # Each step makes a copy, so a large picture goes through them a band at a time.
    result = Image.new("RGB", (-(-image.width // shrink), -(-image.height // shrink)))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        result.paste(_converted(band, shrink), (0, top // shrink))
    return result


def _converted(image: Image.Image, shrink: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _deep_grey(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        backed = Image.new("RGB", image.size, _BACKGROUND)
        backed.paste(image, mask=image)
        image = backed
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if shrink > 1:
        image = image.reduce(shrink)
    if profile and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def array_to_rgb(array: NDArray[Any]) -> Picture:
    """From grey, RGB or RGBA; as bytes, 16-bit, or floats from 0 to 1 or from 0 to 255."""
    shape = array.shape
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or not array.size:
        raise InputError(
            "A picture array has the shape (height, width), (height, width, 3) for RGB or "
            f"(height, width, 4) for RGBA, not {shape}."
        )
    values = _to_bytes(array)
    if values.shape[2] == 4:
        return np.asarray(image_to_rgb(Image.fromarray(values)))
    return values if values.shape[2] == 3 else values.repeat(3, axis=2)


def _to_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype == np.uint8:
        return np.asarray(array)
    if array.dtype.kind not in "buif":
        raise InputError(f"A picture array holds numbers, not {array.dtype}.")
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind == "u" and array.itemsize == 2:
        white = 65535
    elif array.dtype.kind in "bf" and high <= 1 + _OVERSHOOT:
        white = 1
    else:
        white = 255
    slack = _OVERSHOOT * white if array.dtype.kind == "f" else 0
    if not -slack <= low <= high <= white + slack:  # NaN fails too
        raise InputError(
            "A picture array holds values from 0 to 255, or floats from 0 to 1, "
            f"not from {low:g} to {high:g}."
        )
    return np.asarray(np.rint(array.astype(np.float32) * (255 / white)).clip(0, 255), np.uint8)


def _deep_grey(image: Image.Image) -> Image.Image:
    """Pillow would clip these to 255, where viewers scale them."""
    values = np.asarray(image)
    deep = values if image.mode == "F" else values.clip(0, 65535).astype(np.uint16)
    grey = Image.fromarray(_to_bytes(deep))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != clear))
    return grey


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None if there is nothing to do, or the profile is one that viewers would ignore too."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        srgb = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, a transform may be shared between threads.
        return ImageCms.buildTransform(source, srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None
