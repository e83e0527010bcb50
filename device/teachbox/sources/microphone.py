"""Microphones, through PortAudio."""

import re
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any

from teachbox.core.arrays import Sound
from teachbox.errors import SourceError
from teachbox.media.sound import Resampler

_SPEC = re.compile(r"(?:mic|microphone)(?::(.*))?", re.DOTALL)
_BUFFER = 0.5  # seconds that the driver keeps while this process is held up
_MOST_CHANNELS = 8  # a device that offers more is a sound server, which mixes down by itself


class Microphone:
    """`spec` is None or "mic" for the default, or else a name, a part of one, or a number."""

    def __init__(self, spec: str | None) -> None:
        try:
            import sounddevice
        except OSError:
            raise SourceError(
                "Microphones need PortAudio: install it with `sudo apt install libportaudio2`."
            ) from None
        self._portaudio = sounddevice
        prefixed = _SPEC.fullmatch(spec or "mic")
        device = self._find((prefixed[1] if prefixed else spec) or None)
        # A device that is plugged in again keeps its name, but not always its card's number.
        self._wanted = re.sub(r" \(hw:\d+,\d+\)$", "", device["name"])
        self._device: dict[str, Any] | None = device
        self.name = f'the microphone "{device["name"]}"'

    def blocks(self, seconds: float, timeout: float) -> Generator[Sound | None, None, None]:
        """Sound as it comes, and None where some was lost."""
        try:
            device, self._device = self._device or self._find_again(), None
            rate = round(device["default_samplerate"])
            channels = device["max_input_channels"]
            stream = self._portaudio.InputStream(
                device=device["index"],
                samplerate=rate,
                channels=channels if channels <= _MOST_CHANNELS else 1,
                dtype="int16",
                latency=_BUFFER,
            )
            with closing(stream):
                stream.start()
                yield from self._poll(stream, Resampler(rate), seconds, timeout)
        except self._portaudio.PortAudioError as error:
            raise SourceError(f"Can't listen to {self.name}: {error.args[0]}.") from None

    def _poll(
        self, stream: Any, resample: Resampler, seconds: float, timeout: float
    ) -> Generator[Sound | None, None, None]:
        """Reads only what is there, since a read that waits for a dead device never returns."""
        most = round(2 * seconds * resample.rate)  # a device with no clock always has more
        last_read = time.monotonic()
        while time.monotonic() - last_read < timeout:
            time.sleep(seconds)
            if available := stream.read_available:
                samples, overflowed = stream.read(min(available, most))
                if overflowed:
                    yield None
                yield resample(samples)
                last_read = time.monotonic()
        raise SourceError(f"No sound is coming from {self.name}.")

    def _find_again(self) -> dict[str, Any]:
        # PortAudio lists the devices only as it starts.
        self._portaudio._terminate()
        self._portaudio._initialize()
        try:
            return self._find(self._wanted)
        except SourceError:
            raise SourceError(f"Can't listen to {self.name}: it is unplugged or in use.") from None

    def _find(self, wanted: str | None) -> dict[str, Any]:
        inputs: list[dict[str, Any]] = [
            device for device in self._portaudio.query_devices() if device["max_input_channels"]
        ]
        if wanted is None:
            default = self._portaudio.default.device[0]
            found = [device for device in inputs if device["index"] == default] or inputs
        else:
            found = [
                device for device in inputs if wanted in (device["name"], str(device["index"]))
            ]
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
