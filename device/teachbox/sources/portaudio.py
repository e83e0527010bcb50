"""A program that reads one microphone through PortAudio, for `microphone.py`.

It writes the devices as a line of JSON, reads the stream's settings as another, and then writes
blocks, each after a `HEADER`. It ends with one sentence on standard output, after a header whose
length is negative. It imports nothing of teachbox, so that it is small and starts quickly.
"""

import faulthandler
import json
import signal
import struct
import sys
import time
from typing import Any

HEADER = struct.Struct("<i?")  # the bytes that follow, and whether sound was lost before them
SAMPLE_TYPE = "int32"  # to fewer bits PortAudio adds dither, also to a channel that is empty

_BUFFER = 0.5  # seconds that the driver keeps while this process is held up
_OPENING_SECONDS = 15


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _end_within(seconds: float) -> None:
    """Even if PortAudio is spinning, as it may once its device is unplugged."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def _record(sounddevice: Any, seconds: float, timeout: float, **device: Any) -> None:
    """Reads only what is there, since a read that waits for a dead device never returns."""
    stream = sounddevice.RawInputStream(dtype=SAMPLE_TYPE, latency=_BUFFER, **device)
    stream.start()
    most = round(2 * seconds * device["samplerate"])  # a device with no clock always has more
    _end_within(timeout + seconds)
    while True:
        time.sleep(seconds)
        if available := stream.read_available:
            samples, overflowed = stream.read(min(available, most))
            data = bytes(samples)
            _send(HEADER.pack(len(data), overflowed) + data)
            _end_within(timeout + seconds)


def _main() -> None:
    for number in signal.SIGINT, signal.SIGTERM:  # they are meant for teachbox, which ends this
        signal.signal(number, signal.SIG_IGN)
    _end_within(_OPENING_SECONDS)
    try:
        import sounddevice
    except OSError:
        _send(b"null\n")
        return
    default = sounddevice.default.device[0]
    devices = [each | {"default": each["index"] == default} for each in sounddevice.query_devices()]
    _send(json.dumps(devices).encode() + b"\n")
    try:
        _record(sounddevice, **json.loads(sys.stdin.readline()))
    except sounddevice.PortAudioError as error:
        _send(HEADER.pack(-1, False) + str(error.args[0]).encode())


if __name__ == "__main__":
    _main()
