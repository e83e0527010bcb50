"""What a file holds, going by its first bytes, so that one that can't be read is named truly."""

import re
from typing import Literal, NamedTuple

HEAD_BYTES = 256


class Kind(NamedTuple):
    name: str  # as it follows "it is"
    family: Literal["still", "video", "sound", "other"]


JPEG = Kind("a JPEG picture", "still")
WEBP = Kind("a WebP picture", "still")
ZIP = Kind("a zip archive", "other")
HLS = Kind("a playlist", "other")

_VIDEO_STARTS = (
    rb"....(ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|DHAV|YUV4MPEG|0&\xb2u"
    rb"|OggS.*theora|\0\0\0?\x01[\x06\x09\x27\x40\x46\x67\xb3\xba]"  # bare H.264, HEVC and MPEG
    rb"|G@.{186}G"  # MPEG-TS
)
# The first that matches counts.
_SIGNATURES = {
    rb"\s{0,8}\xff\xd8\xff": JPEG,
    rb"\x89PNG": Kind("a PNG picture", "still"),
    rb"GIF8[79]a": Kind("a GIF picture", "still"),
    rb"RIFF....WEBP": WEBP,
    rb"BM....\0\0\0\0": Kind("a BMP picture", "still"),
    rb"....ftyp(avi[fs]|hei[cx]|m[is]f1)": Kind("a HEIC or AVIF picture", "still"),
    rb"II\*\0....CR|....ftypcrx |FUJIFILMCCD|IIR[OS]|IIU\0": Kind("a camera's raw file", "other"),
    rb"II\*\0|MM\0\*": Kind("a TIFF picture", "still"),
    rb"\0\0\0\x0cjP  |\xffO\xffQ": Kind("a JPEG 2000 picture", "still"),
    rb"P[1-7Ff]\s|8BPS|qoif|v/1\x01|DDS |\0\0\x01\0[^\0]\0": Kind("a picture", "still"),
    rb"\xff\x0a|\0\0\0\x0cJXL ": Kind("a JPEG XL picture", "other"),
    rb"RIFF....WAVE|fLaC|ID3|....ftypM4A |FORM....AIF": Kind("a sound", "sound"),
    _VIDEO_STARTS: Kind("a video", "video"),
    rb"PK(\x03\x04|\x05\x06)": ZIP,
    rb"7z\xbc\xaf|Rar!|\x1f\x8b\x08|\xfd7zXZ|BZh\d1AY": Kind("a tar, 7z or RAR archive", "other"),
    rb"%PDF": Kind("a PDF document", "other"),
    rb"(\xef\xbb\xbf)?#EXTM3U": HLS,
    rb"(?i:[^<]{0,8}(<[?!].*)?<svg)": Kind("an SVG drawing", "other"),
    rb"(?i:[^<]{0,8}(<[?!].*)?<(!doctype html|html|head|body))": Kind("a web page", "other"),
    rb"version https://git-lfs": Kind("a Git LFS pointer", "other"),
}


def kind_of(head: bytes) -> Kind | None:
    known = (kind for start, kind in _SIGNATURES.items() if re.match(start, head, re.DOTALL))
    return next(known, None)


def why_unreadable(head: bytes, wanted: str, families: tuple[str, ...]) -> str:
    """Why no decoder of these families took a file that was meant as `wanted`."""
    if (kind := kind_of(head)) is None:
        return f"it is damaged, or not {wanted}" if head else f"it is empty, and not {wanted}"
    if kind.family in families:
        return f"it is {kind.name} that is damaged, cut short or coded in a rare way"
    return f"it is {kind.name}, not {wanted}"
