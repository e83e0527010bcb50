"""A second reading, by FFmpeg, of a picture that Pillow refuses.

FFmpeg passes over blemishes such as a wrong checksum or a missing end marker, and knows some rarer
formats. It is told to give up on damage to the pixels themselves.
"""

from typing import IO

import av
from PIL import Image

from teachbox.media.containers import Options

_FORMATS = (
    "bmp_pipe,dds_pipe,dpx_pipe,exr_pipe,ico,jpeg_pipe,pam_pipe,pcx_pipe,png_pipe,"
    "psd_pipe,qoi_pipe,sgi_pipe,sunrast_pipe,tiff_pipe,webp_pipe,xpm_pipe"
)
_BYTES_PER_PIXEL = 14
_JPEG_START = b"\xff\xd8\xff"
_MOST_LEAD = 64  # bytes before a JPEG, such as the blank line that a script printed


def salvage(file: IO[bytes], most_bytes: int) -> Image.Image | None:
    is_jpeg = _JPEG_START in file.read(_MOST_LEAD)
    file.seek(0)
    decoding: Options = {"max_pixels": most_bytes // _BYTES_PER_PIXEL, "err_detect": "explode"}
    options = {"format_whitelist": _FORMATS, **decoding}
    try:
        with av.open(file, "r", "jpeg_pipe" if is_jpeg else None, options) as container:
            stream = container.streams.video[0]
            stream.cctx.options = decoding
            frame = next(container.decode(stream))
            image = Image.fromarray(frame.to_ndarray(format="rgba"))
    except (av.FFmpegError, IndexError, StopIteration):
        return None
    return image.rotate(frame.rotation, expand=True) if frame.rotation else image
