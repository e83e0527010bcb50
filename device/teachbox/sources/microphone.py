"""Microphones, each through a PortAudio of its own.

PortAudio lists the devices only as it starts, and starting it again closes every stream of the
process. So each connection is a small process, which also takes a hung driver with it when it ends.
"""

import json
import re
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple, TypeAlias, cast

import numpy as np

from teachbox.core.arrays import Sound
from teachbox.errors import SourceError
from teachbox.media.sound import Resampler
from teachbox.sources import portaudio

_Device: TypeAlias = dict[str, Any]

_SPEC = re.compile(r"(?:mic|microphone)(?::(.*))?", re.DOTALL)
_MOST_CHANNELS = 8  # a device that offers more is a sound server, which mixes down by itself


class _PortAudio(NamedTuple):
    inputs: list[_Device]
    commands: IO[bytes]
    output: IO[bytes]


class Microphone:
    """`spec` is None or "mic" for the default, or else a name, a part of one, or a number."""

    def __init__(self, spec: str | None) -> None:
        prefixed = _SPEC.fullmatch(spec or "mic")
        with _start_portaudio() as started:
            device = _find(started.inputs, (prefixed[1] if prefixed else spec) or None)
        self._first_name = device["name"]
        self.name = f'the microphone "{device["name"]}"'

    def blocks(self, seconds: float, timeout: float) -> Generator[Sound | None, None, None]:
        """Sound as it comes, and None where some was lost."""
        with _start_portaudio() as (inputs, commands, output):
            device = self._find_again(inputs)
            rate, offered = round(device["default_samplerate"]), device["max_input_channels"]
            channels = offered if offered <= _MOST_CHANNELS else 1
            stream = {"device": device["index"], "samplerate": rate, "channels": channels}
            commands.write(json.dumps(stream | {"seconds": seconds, "timeout": timeout}).encode())
            commands.close()
            resample = Resampler(rate)
            while header := output.read(portaudio.HEADER.size):
                length, overflowed = portaudio.HEADER.unpack(header)
                data = output.read(length)
                if length < 0:
                    raise SourceError(f"Can't listen to {self.name}: {data.decode()}.")
                if len(data) < length:
                    break
                if overflowed:
                    yield None
                yield resample(np.frombuffer(data, portaudio.SAMPLE_TYPE).reshape(-1, channels))
        raise SourceError(f"No sound is coming from {self.name}.")

    def _find_again(self, inputs: list[_Device]) -> _Device:
        # A device that is plugged in again keeps its name, but not always its card's number.
        for wanted in self._first_name, re.sub(r" \(hw:\d+,\d+\)$", "", self._first_name):
            with suppress(SourceError):
                return _find(inputs, wanted)
        raise SourceError(f"Can't listen to {self.name}: it is unplugged or in use.")


@contextmanager
def _start_portaudio() -> Iterator[_PortAudio]:
    command = [sys.executable, "-P", portaudio.__file__]
    pipe = subprocess.PIPE
    # ALSA has much to say on standard error, about devices that nobody asked for.
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        try:
            commands, output = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
            if not (listing := output.readline()):
                raise SourceError("PortAudio fails as it looks for microphones.")
            if (devices := json.loads(listing)) is None:
                raise SourceError(
                    "Microphones need PortAudio: install it with `sudo apt install libportaudio2`."
                )
            inputs = [device for device in devices if device["max_input_channels"]]
            yield _PortAudio(inputs, commands, output)
        finally:
            process.kill()


def _find(inputs: list[_Device], wanted: str | None) -> _Device:
    if wanted is None:
        found = [device for device in inputs if device["default"]] or inputs
    else:
        found = [device for device in inputs if wanted in (device["name"], str(device["index"]))]
        if not wanted.isdecimal():
            found += [device for device in inputs if wanted.lower() in device["name"].lower()]
    if found:
        return found[0]
    if wanted is None:
        raise SourceError(
            "No microphone was found; plug one in, or name a stream, a sound file or a folder "
            "as the source."
        )
    names = ", ".join(f'{device["index"]} "{device["name"]}"' for device in inputs)
    choice = f"the microphones are {names}" if inputs else "no microphone was found"
    raise SourceError(f"There is no file, folder or microphone {wanted}; {choice}.")
