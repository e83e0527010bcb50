"""Finding the JPEGs in a stream of bytes.

Firmware frames MJPEG in many ways, with lengths, types and boundaries missing or misplaced. A JPEG
marks its own start and end, so whatever lies between two of them is passed over.
"""

import re
from collections.abc import Iterable, Iterator

START = b"\xff\xd8\xff"

_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # all but those within the pixels' data
_START_OF_IMAGE, _END_OF_IMAGE = 0xD8, 0xD9


def split_jpegs(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each as soon as it ends, or, if it lacks its end, when the next one starts."""
    buffer = bytearray()
    position = 0  # up to which the JPEG at the buffer's start has been read; 0 if there is none
    for chunk in chunks:
        buffer += chunk
        while True:
            if not position:
                start = buffer.find(START)
                del buffer[: start if start >= 0 else -2]
                if start < 0:
                    break
                position = 2
            marker = _MARKER.search(buffer, position)
            if not marker:
                position = max(position, len(buffer) - 1)
                break
            end = marker.end()
            if (kind := buffer[end - 1]) in (_START_OF_IMAGE, _END_OF_IMAGE):
                end -= 2 * (kind == _START_OF_IMAGE)
                yield bytes(buffer[:end])
                del buffer[:end]
                position = 0
            elif end + 2 <= len(buffer):  # a segment, which may hold a thumbnail
                position = end + int.from_bytes(buffer[end : end + 2])
            else:
                position = marker.start()
                break
