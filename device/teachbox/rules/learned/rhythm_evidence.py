"""What a sound's spectra say of a class: whether its pattern has just been played, and no more.

A pattern is followed in its own few bands only, so talk and machines in others don't disturb it.
With one more, constant coordinate, silence is a direction too, and must align with silence.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.core.course import SPECTRA_A_SECOND, SPECTRUM_BANDS
from teachbox.rules.learned.prototypes import MOST_PROTOTYPES, Prototype, PrototypeLayout
from teachbox.scan.alignment import align
from teachbox.util.jit import compiled

_BANDS = 8
_FULL_WEIGHT = 0.3  # of the strongest band's amplitude; a fainter band counts less
_HALF_SILENT = 0.3  # of the peak's amplitude
_OFF_TEMPO = 0.3  # the penalty for each step that is not in time
_EDGE = 2  # steps of silence that belong to a pattern, at each end
_AUDIBLE = 0.05  # a fourth root; less is the rounding of a byte
_NEW_PATTERN = 3.0  # an example that scores less on every prototype becomes one
_FEWEST_KEPT = 3
_BEEP = 0.9  # purity
_ECHO = 0.45, 0.26, 0.15  # its amplitude in the steps after a sound, in a usual room
# Clean files match each other as nothing will that is heard in a room. So the first figures of
# `Class` stay between these.
_CLOSEST_TAKES = (0, -1, 0.15, 0.15, 0), (3.2, 2.8, 1, 1, 3.0)
# In steps:
_LATELY = round(1.2 * SPECTRA_A_SECOND)  # within which a match ends
_SHORTEST_WAIT, _LONGEST_WAIT = (round(seconds * SPECTRA_A_SECOND) for seconds in (0.56, 0.8))
_ENDLESS = round(5.5 * SPECTRA_A_SECOND)  # longer than any pattern


class Match(NamedTuple):
    """Amplitudes are those in the pattern's bands, against their peak.

    The first two are given as −log(1 − cosine), which spreads out the close matches.
    """

    score: float  # the mean cosine, less the penalties
    correlation: float  # of the amplitudes along the path
    missing: float  # the most that the query lacks, over three steps
    extra: float
    drift: float  # log steps, by which the path leaves an even tempo
    tempo: float  # |log| of the ratio of the lengths
    timbre: float  # the cosine of the bands' peaks, over all of them
    loudness: float  # of the peak, against all that the query holds
    tail: float  # the amplitude just after the end
    # What else sounds within the pattern's longest pause, and within the wait:
    just_before: float
    before: float
    just_after: float
    after: float
    early: float  # 1 while the wait is not over, so that the pattern may yet go on
    endless: float  # 1 if it has gone on for longer than any pattern; those five are then 0


class Pattern(NamedTuple):
    length: float  # log steps
    sounds: float  # log
    purity: float  # the share of its power that lies in two bands at a time
    evenness: float  # the share of its sounding steps that are near the peak, as a beep's are
    closed: float  # 1 if its take shows quiet before and after it
    pause: float  # its longest, in steps


class Class(NamedTuple):
    """How its takes matched each other, as medians or 0, and what they have in common."""

    usual_score: float
    usual_correlation: float
    usual_missing: float
    usual_extra: float
    worst_score: float
    spread: float  # the deviation of the log lengths
    shortest: float  # log steps
    fewest_sounds: float  # log
    patterned: float  # the share of the takes in which something stands out


FIELDS = *Match._fields, *Pattern._fields, *Class._fields
_PATTERN, _CLASS = len(Pattern._fields), len(Class._fields)
_LAYOUT = PrototypeLayout(_PATTERN + SPECTRUM_BANDS, _BANDS + 1, 600)
WIDTH = _CLASS + _LAYOUT.width


def describe(taps: Iterable[tuple[int, Vectors]]) -> Vector:
    """A class's figures and prototypes, from the taps of its examples, each with its burst."""
    kept: list[tuple[int, Prototype]] = []
    echoed: list[Prototype] = []
    patterns, matches, count = [], [], 0
    for burst, tap in taps:
        count += 1
        if (prototype := _prototype(tap)) is None:
            continue
        patterns.append(Pattern(*prototype.figures[:_PATTERN]))
        if patterns[-1].purity > _BEEP and not echoed:
            echoed = [_with_echo(prototype)]
        found = [_match(tap[:-1] ** 2, *other) for own, other in kept if own != burst]
        matches += [best] if (best := max(found, default=None)) else []
        known = best is not None and best[0] > _NEW_PATTERN and len(kept) >= _FEWEST_KEPT
        if not known and len(kept) < MOST_PROTOTYPES:
            kept.append((burst, prototype))
    figures = np.zeros(_CLASS, np.float32)
    if matches:
        figures[:5] = *np.median(matches, axis=0)[:4], min(matches)[0]
        figures[:5] = figures[:5].clip(*_CLOSEST_TAKES)
    if patterns:
        lengths, sounds = [each.length for each in patterns], [each.sounds for each in patterns]
        figures[5:] = np.std(lengths), min(lengths), min(sounds), len(patterns) / count
    prototypes = [prototype for _, prototype in kept]
    return np.concatenate([figures, _LAYOUT.pack(prototypes[:1] + echoed + prototypes[1:])])


def evidence(amplitudes: Vectors, row: Vector) -> Vector:
    """`amplitudes` is the query's [band, step], and `row` is from `describe`."""
    values = np.zeros(len(FIELDS), np.float32)
    found = [(_match(amplitudes, *each), each.figures) for each in _LAYOUT.unpack(row[_CLASS:])]
    if found:
        match, figures = max(found, key=lambda pair: pair[0][0])
        values[:-_CLASS] = *match, *figures[:_PATTERN]
    values[-_CLASS:] = row[:_CLASS]
    return values


def _prototype(tap: Vectors) -> Prototype | None:
    """Its figures are a `Pattern`, then each band's peak amplitude."""
    audible, heard = np.flatnonzero(tap[:-1].max(axis=0) > _AUDIBLE), np.flatnonzero(tap[-1] > 0.5)
    if not len(audible) or not len(heard):
        return None
    amplitudes = np.pad(tap[:-1, audible[0] : audible[-1] + 1] ** 2, ((0, 0), (_EDGE, _EDGE)))
    peaks = amplitudes.max(axis=1)
    planes, envelope, _ = _followed(amplitudes, peaks, amplitudes.shape[1])
    edges = np.flatnonzero(np.diff(envelope > _HALF_SILENT))
    pause = int(np.diff(edges)[1::2].max(initial=0))
    powers = np.sort(amplitudes**2, axis=0)
    margin = min(audible[0] - heard[0], heard[-1] - audible[-1])
    pattern = Pattern(
        length=math.log(len(envelope)),
        sounds=math.log(max(len(edges) // 2, 1)),
        purity=float(powers[-2:].sum() / powers.sum()),
        evenness=(envelope > 0.6).sum() / (envelope > 0.15).sum(),
        closed=margin > min(pause + _EDGE, _LONGEST_WAIT),
        pause=pause,
    )
    return Prototype(np.array([*pattern, *peaks], np.float32), planes)


def _with_echo(prototype: Prototype) -> Prototype:
    """Beeps are often taught close by or from a file, and then heard across a room."""
    dry = prototype.planes / prototype.planes[-1]
    wet = dry.copy()
    for delay, gain in enumerate(_ECHO, 1):
        wet[:-1, delay:] = np.maximum(wet[:-1, delay:], gain * dry[:-1, :-delay])
    return Prototype(prototype.figures, wet / np.linalg.norm(wet, axis=0))


@compiled
def _followed(amplitudes: Vectors, peaks: Vector, last: int) -> tuple[Vectors, Vector, float]:
    """In a pattern's bands: unit vectors and amplitudes, and the peak of the `last` steps."""
    steps, left = amplitudes.shape[1], peaks.copy()
    planes, envelope = np.empty((_BANDS + 1, steps), np.float32), np.zeros(steps, np.float32)
    for plane in range(_BANDS):
        band = left.argmax()
        weight, left[band] = min(peaks[band] / (_FULL_WEIGHT * peaks.max()), 1), -1
        for step in range(steps):
            planes[plane, step] = weight * amplitudes[band, step]
            envelope[step] += planes[plane, step] ** 2
    peak = max(math.sqrt(envelope[max(steps - last, 0) :].max()), _AUDIBLE**2)
    for step in range(steps):
        planes[_BANDS, step] = _HALF_SILENT * peak
        length = math.sqrt(envelope[step] + planes[_BANDS, step] ** 2)
        for plane in range(_BANDS + 1):
            planes[plane, step] /= length
        envelope[step] = min(math.sqrt(envelope[step]) / peak, 1)
    return planes, envelope, peak


@compiled
def _match(amplitudes: Vectors, figures: Vector, pattern: Vectors) -> tuple[float, ...]:
    """The fields of `Match`."""
    count, pause, peaks = pattern.shape[1], int(figures[_PATTERN - 1]), figures[_PATTERN:]
    planes, envelope, peak = _followed(amplitudes, peaks, _LATELY + count)
    score, places, _ = align(planes, pattern, _LATELY, _OFF_TEMPO)
    start, stop = places[0], places[-1] + 1

    taught, heard, drift = np.empty(count), np.empty(count), 0.0
    for i in range(count):
        taught[i] = _HALF_SILENT * math.sqrt(max(pattern[_BANDS, i] ** -2 - 1, 0))
        heard[i] = envelope[places[i]]
        drift = max(drift, abs(places[i] - start - i * (stop - start) / count))
    missing = extra = 0.0
    for i in range(count - 2):
        gap = (heard[i : i + 3].sum() - taught[i : i + 3].sum()) / 3
        missing, extra = max(missing, -gap), max(extra, gap)
    spectrum = np.empty(len(peaks))
    for band in range(len(peaks)):
        spectrum[band] = amplitudes[band, start:stop].max()

    near = min(pause + _EDGE + 1, _LONGEST_WAIT)
    wait = max(near, _SHORTEST_WAIT)
    bounded = np.float64(_lasted(envelope, stop, wait) <= _ENDLESS)
    return (
        _closeness(score),
        _closeness(_cosine(taught - taught.mean(), heard - heard.mean())),
        missing,
        extra,
        math.log(1 + drift),
        abs(math.log((stop - start) / count)),
        _cosine(spectrum, peaks.astype(np.float64)),
        math.sqrt(min(peak, 1)),
        np.float64(envelope[stop : stop + 4].sum()) / 4,
        bounded * _greatest(envelope[max(start - near, 0) : start]),
        bounded * _greatest(envelope[max(start - wait, 0) : start]),
        bounded * _rise(envelope[stop - 1 : stop + near]),
        bounded * _rise(envelope[stop - 1 : stop + wait]),
        bounded * (len(envelope) - stop + _EDGE < wait),
        1 - bounded,
    )


@compiled
def _closeness(cosine: float) -> float:
    return -math.log(1.01 - cosine)


@compiled
def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    product = squares = other_squares = 0.0
    for i in range(len(one)):
        product += one[i] * other[i]
        squares, other_squares = squares + one[i] ** 2, other_squares + other[i] ** 2
    return product / math.sqrt(squares * other_squares + 1e-12)


@compiled
def _greatest(envelope: Vector) -> float:
    return np.float64(envelope.max()) if len(envelope) else 0.0


@compiled
def _rise(envelope: Vector) -> float:
    """The most that it climbs, which an echo never does."""
    least, rise = 1.0, 0.0
    for value in envelope:
        least = min(least, value)
        rise = max(rise, value - least)
    return rise


@compiled
def _lasted(envelope: Vector, stop: int, pause: int) -> int:
    """The steps for which it had sounded by `stop`, with no such pause."""
    first = stop
    for step in range(stop - 1, -1, -1):
        if envelope[step] > _HALF_SILENT and first - step <= pause:
            first = step
    return stop - first
