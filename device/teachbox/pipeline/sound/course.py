"""Joining the ticks of a run into a course: its moments and its spectra, each on one time line."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Sound, Vector, Vectors
from teachbox.core.course import (
    MOMENTS_SECONDS,
    SETTLED_STEPS,
    SPECTRA,
    SPECTRUM_BANDS,
    SPECTRUM_STEP,
)
from teachbox.core.grid import Grid
from teachbox.media.loudness import HOP
from teachbox.pipeline.sound.noise_floor import BANDS
from teachbox.pipeline.sound.windows import NEGLIGIBLE, TICK, Tick

COURSE_TICKS = SPECTRA.columns * SPECTRUM_STEP // TICK

# The noise floor's bands, joined more and more widely from 2 kHz up.
_EDGES = np.r_[1:17, np.geomspace(17, BANDS, SPECTRUM_BANDS - 15)[:-1].round()].astype(np.intp)
_HOPS = SPECTRUM_STEP // HOP


class Heard(NamedTuple):
    """One tick, with what a course needs of it."""

    tick: Tick
    powers: Vectors | None  # [band, step], if anything stands out
    moments: Vectors | None  # [depth, step] of its window, if it has one

    @classmethod
    def of(cls, tick: Tick, moments: Vectors | None) -> "Heard":
        if tick.rise is None:
            return cls(tick, None, moments)
        steps = tick.rise[: len(tick.rise) // _HOPS * _HOPS].reshape(-1, _HOPS, BANDS).sum(axis=1)
        return cls(tick, np.add.reduceat(steps, _EDGES, axis=1).T, moments)


class Course:
    """Some ticks in a row. Places are counted in spectrum steps from the start of the first."""

    def __init__(self, heard: Sequence[Heard], grid: Grid) -> None:
        self._heard, self._grid = heard, grid
        first = heard[0].tick
        self._origin = round(first.end * SAMPLE_RATE) - len(first.block)
        self.length = self.place(round(heard[-1].tick.end * SAMPLE_RATE))
        self.powers: Vectors = np.zeros((SPECTRUM_BANDS, self.length), np.float32)
        for number, (_, powers, _) in enumerate(heard):
            if powers is not None:
                start = number * TICK // SPECTRUM_STEP
                self.powers[:, start : start + powers.shape[1]] = powers
        self.loudness: Vector = self.powers.sum(axis=0)

    def place(self, sample: int) -> int:
        return (sample - self._origin) // SPECTRUM_STEP

    def sample(self, place: int) -> int:
        return self._origin + place * SPECTRUM_STEP

    def sound(self, start: int, stop: int) -> Sound:
        whole = np.concatenate([each.tick.block for each in self._heard])
        return whole[max(start, 0) * SPECTRUM_STEP : stop * SPECTRUM_STEP]

    def spectra(self, end: int, kept: range, heard: range) -> Vector:
        """The tap that ends at one place, with the spectra of the `kept` places only."""
        places = np.arange(end - SPECTRA.columns, end)
        tap = np.zeros((SPECTRA.depth, SPECTRA.columns), np.float32)
        inside = _within(places, kept)
        tap[:-1, inside] = _compressed(self.powers[:, places[inside]])
        tap[-1] = _within(places, heard)
        return tap.ravel()

    def moments(self, end: int, kept: range) -> Vector:
        """Likewise. Where windows overlap, each counts most in its middle, where it hears most."""
        depth, _, columns = self._grid
        step = round(MOMENTS_SECONDS * SAMPLE_RATE / columns)
        start = self.sample(end) - columns * step
        tap = np.zeros((depth, columns), np.float32)
        for tick, _, moments in self._heard:
            if moments is not None and (window := tick.window):
                count, offset = moments.shape[1], round((window.start - start) / step)
                first = max(window.filled.start // step, -offset)
                stop = min(-(-window.filled.stop // step), count, columns - offset)
                if first < stop:
                    own = np.arange(first, stop, dtype=np.float32)
                    weights = np.minimum(own + 1, count - own)
                    tap[:-1, offset + first : offset + stop] += moments[:, first:stop] * weights
        places = (start - self._origin + step // 2 + step * np.arange(columns)) // SPECTRUM_STEP
        inside = _within(places, kept)
        tap *= inside / np.sqrt(np.einsum("dt,dt->t", tap, tap) + np.float32(1e-12))
        tap[-1, inside] = _compressed(self.loudness[places[inside]])
        return tap.ravel()

    def taps(self, *, over: bool) -> tuple[Vector, Vector]:
        """All of it, as a query. If the run is `over`, a sound at its end has ended too."""
        everything, end = range(self.length), self.length
        if over and self.loudness.any():
            lately = self.loudness[: np.flatnonzero(self.loudness)[-1] + 1]
            loud = lately > NEGLIGIBLE * lately[-SETTLED_STEPS:].max()
            end = max(end, int(np.flatnonzero(loud)[-1]) + SETTLED_STEPS)
        return self.moments(end, everything), self.spectra(end, everything, everything)


def _within(places: np.ndarray, span: range) -> np.ndarray:
    return (places >= span.start) & (places < span.stop)


def _compressed(powers: Vectors) -> Vectors:
    roots: Vectors = np.sqrt(np.sqrt(powers / (powers.max(initial=0) or 1)))
    return roots
