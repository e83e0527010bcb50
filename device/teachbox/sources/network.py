"""A camera or a stream at an address."""

from collections.abc import Callable
from contextlib import closing

from teachbox.errors import InputError, SourceError
from teachbox.sources import url
from teachbox.sources.reconnecting import Captures, Wait
from teachbox.sources.settings import SourceSettings
from teachbox.sources.stream import Track


class NetworkCamera:
    def __init__(self, spec: str, track: Track, settings: SourceSettings) -> None:
        self.name = url.redact(spec)
        self._addresses = url.meanings(spec)
        self._track = track
        self._settings = settings

    def captures(self) -> Captures:
        """Tries each meaning of the address, until one gives something; then only that."""
        trouble = None
        for address in self._addresses:
            try:
                with closing(_protocol(address)(address, self._track, self._settings)) as captures:
                    for capture in captures:
                        if not isinstance(capture, Wait):
                            self._addresses = [address]
                        yield capture
                return
            except InputError as error:  # the protocols' own words, which never quote the address
                worked = self._addresses == [address]
                trouble = error if worked else trouble or error
            if worked:
                break
        raise SourceError(f"Can't read {self.name}: {trouble}")


def _protocol(address: url.Address) -> Callable[[url.Address, Track, SourceSettings], Captures]:
    if address.scheme.startswith("rtsp"):
        from teachbox.sources.rtsp import rtsp_captures

        return rtsp_captures
    from teachbox.sources.http import http_captures  # loads requests

    return http_captures
