"""Models that listen to sound."""

from functools import cache
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from teachbox.core.arrays import SAMPLE_RATE, Sound, Vector, Vectors, signed_root, unit_length
from teachbox.core.course import SPECTRA
from teachbox.core.model_identity import ModelIdentity
from teachbox.core.tuning import Tuning
from teachbox.errors import InputError, ModelError
from teachbox.extractors.base import Extractor
from teachbox.extractors.moments import course_grid
from teachbox.extractors.network import Network
from teachbox.extractors.taps import Position
from teachbox.media.loudness import peak_power


class SoundInput(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="medium", tag="sound"
):
    """A manifest's [input] for sound. The network takes `window` samples of the waveform."""

    window: Annotated[int, Meta(ge=SAMPLE_RATE // 4, le=30 * SAMPLE_RATE)]
    # Decibels. Every window is scaled so that its loudest 64 ms have this level.
    level: Annotated[float, Meta(ge=-60, le=0)] | None = None
    # Decibels. A fixed noise, under which a quiet room and digital silence sound alike.
    hiss: Annotated[float, Meta(ge=-120, le=0)] | None = None
    isolate: bool = False  # take the room out from around and behind a sound
    # If given, each tap is scaled to length 1, after a square root if it is among `rooted`, and
    # this is subtracted. Two sounds are then alike only in what sets them apart from the usual.
    centre: tuple[Annotated[float, Meta(ge=-1, le=1)], ...] = ()
    rooted: tuple[Position, ...] = ()

    def example(self) -> Sound:
        return self.prepare(np.zeros(self.window, np.float32))

    def prepare(self, sound: Sound) -> Sound:
        """The array that the network takes."""
        if self.level is not None and (power := peak_power(sound)) > 1e-20:
            sound = sound * np.float32(_amplitude(self.level) / power**0.5)
        if self.hiss is not None:
            sound = sound + _hiss(self.window, self.hiss)
        return sound


class SoundExtractor(Extractor):
    """With moments, a vector ends in two more taps, for its course; see `core.course`."""

    def __init__(
        self,
        plain: ModelIdentity,
        tuning: Tuning,
        input: SoundInput,
        network: Network,
        fingerprint: str,
    ) -> None:
        """`plain` is the model without its moments, and `fingerprint` is that of all of it."""
        self.identity, self.tuning, self.input, self.network = plain, tuning, input, network
        self._plain, self._centre = plain, np.array(input.centre, np.float32)
        if input.centre and len(input.centre) != plain.dimension:
            raise ModelError(
                f"The `centre` of the model {plain.name} must have {plain.dimension} values, "
                f"not {len(input.centre)}."
            )
        if network.patch_grids:
            self.patch_grids = course_grid(plain.name, input.window, *network.patch_grids), SPECTRA
            sizes = *plain.tap_sizes, *(grid.size for grid in self.patch_grids)
            self.identity = ModelIdentity(plain.name, fingerprint, "sound", sizes)
            self.without_patches = plain

    def embed(self, data: Sound) -> Vector:
        """A lone window has no course."""
        return np.pad(self.hear(data)[0], (0, self.identity.dimension - self._plain.dimension))

    def hear(self, window: Sound) -> tuple[Vector, Vectors | None]:
        """The pooled taps, and any moments as [depth, moment]."""
        if window.shape != (self.input.window,):
            raise InputError(
                f"A window has {self.input.window} samples, not the shape {window.shape}."
            )
        pooled, moments = np.split(
            self.network(self.input.prepare(window)), [self._plain.dimension]
        )
        if self.input.centre:
            pooled = self.normalised(pooled) - self._centre
        grids = self.patch_grids  # whose first has one more plane, for the loudness
        return pooled, moments.reshape(grids[0].depth - 1, -1) if grids else None

    def normalised(self, vector: Vector) -> Vector:
        """What the centre is subtracted from."""
        taps = [
            signed_root(vector[tap]) if number in self.input.rooted else vector[tap]
            for number, tap in enumerate(self._plain.tap_slices)
        ]
        return np.concatenate(list(map(unit_length, taps)))


def _amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


@cache
def _hiss(length: int, decibels: float) -> Sound:
    """Between white and pink. Stores are tied to it, and only RandomState's stream is frozen."""
    spectrum = np.fft.rfft(np.random.RandomState(0).standard_normal(length))
    spectrum /= np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE), 50) ** 0.25
    noise = np.fft.irfft(spectrum, length)
    hiss: Sound = (noise * _amplitude(decibels) / noise.std()).astype(np.float32)
    return hiss
