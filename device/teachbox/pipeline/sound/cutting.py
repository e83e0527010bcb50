"""Cutting what is taught out of a take: the phrase that a window lies in, and the pattern."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE, Vector
from teachbox.core.course import SETTLED_STEPS, SPECTRA, SPECTRA_A_SECOND, SPECTRUM_STEP
from teachbox.core.grid import Grid
from teachbox.pipeline.sound.course import Course
from teachbox.pipeline.sound.sample import SoundSample
from teachbox.pipeline.sound.windows import NEGLIGIBLE, Window


def _steps(seconds: float) -> int:
    return round(seconds * SPECTRA_A_SECOND)


# The longest of each, with room for an echo, and the pause that ends it.
_PHRASE, _PHRASE_PAUSE = _steps(2.1), _steps(0.45)
_PATTERN, _PATTERN_PAUSE = _steps(5.3), _steps(2.0)
_CLEAR_PAUSE = 1.3  # times the longest one inside a pattern, which sets it off from its repeat
_SOFT_EDGE, _SOFT = _steps(0.16), 10**-3.0  # as of an "s": how long, and of the peak's power
_CLIP_MARGIN = _steps(0.9)
_LONGEST_WINDOW_CLIP, _SHORTEST_CLIP = 1.3 * SAMPLE_RATE, 3 * SAMPLE_RATE // 2  # of a pattern


def examples_of(samples: Sequence[SoundSample], grid: Grid) -> list[SoundSample]:
    """Each with its phrase and its pattern for a course. The first of a pattern gets its clip."""
    examples, clipped = [], range(0)
    for sample in samples:
        if not sample.heard or sample.vector is None:
            examples.append(sample)
            continue
        course = Course(sample.heard, grid)
        window = sample.window or next(w for each in sample.heard[::-1] if (w := each.tick.window))
        phrase, pattern, heard = _spans(course, window)
        moments = course.moments(phrase.stop + SETTLED_STEPS, phrase)
        spectra = course.spectra(pattern.stop + SETTLED_STEPS, pattern, heard)
        pooled, clip = sample.vector[: -grid.size - SPECTRA.size], None
        if window.stands_out and course.sample((pattern.start + pattern.stop) // 2) not in clipped:
            clipped = range(course.sample(pattern.start), course.sample(pattern.stop))
            start = max(heard.start, pattern.start - _CLIP_MARGIN)
            clip = course.sound(start, min(heard.stop, pattern.stop + _CLIP_MARGIN))
            clip = np.pad(clip, max(_SHORTEST_CLIP - len(clip) + 1, 0) // 2)
        vector = np.concatenate([pooled, moments, spectra])
        examples.append(
            replace(sample, vector=vector, heard=(), run=course.length * SPECTRUM_STEP, clip=clip)
        )
    return examples


def rejoined(burst: Sequence[SoundSample], grid: Grid) -> list[SoundSample]:
    """Made anew from their clips, a pattern's windows would each teach a fragment of it.

    So each takes the course of the whole pattern, whose longer clip comes before them.
    """
    examples, whole, start = [], None, -grid.size - SPECTRA.size
    for each in burst:
        if each.run > _LONGEST_WINDOW_CLIP:
            whole = each.vector
        elif whole is not None and each.vector is not None:
            each = replace(
                each, vector=np.concatenate([each.vector[:start], whole[start:]]), clip=None
            )
        examples.append(each)
    return examples


def _spans(course: Course, window: Window) -> tuple[range, range, range]:
    """The window's phrase, its pattern, and that with all the quiet around it."""
    start, stop = (
        course.place(window.start + at) for at in (window.filled.start, window.filled.stop)
    )
    own = range(max(start, 0), min(stop, course.length))
    loudness = course.loudness[own.start : own.stop]
    if not window.stands_out or not loudness.any():
        return own, own, own
    peak = own.start + int(loudness.argmax())
    sounds = _runs(course.loudness > NEGLIGIBLE * loudness.max())
    pattern = _grown(sounds, peak, _PATTERN, _PATTERN_PAUSE)
    before = (min(each.stop, pattern.start) for each in sounds if each.start < pattern.start)
    after = (max(each.start, pattern.stop) for each in sounds if each.stop > pattern.stop)
    heard = range(max(before, default=0), min(after, default=course.length))
    return _widened(_grown(sounds, peak, _PHRASE, _PHRASE_PAUSE), course.loudness), pattern, heard


def _runs(loud: np.ndarray) -> list[range]:
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def _grown(sounds: list[range], peak: int, longest: int, pause: int) -> range:
    """From the sound at the peak, take in the nearer neighbour until a pause ends it.

    What grows too long first goes back to where it was last clearly set off, if it ever was.
    """
    first = last = next(number for number, sound in enumerate(sounds) if peak in sound)
    span, set_off, widest = sounds[first], None, 0
    if len(span) > longest:
        start = min(max(peak - longest // 2, span.start), span.stop - longest)
        return range(start, start + longest)
    while True:
        before = span.start - sounds[first - 1].stop if first else pause
        after = sounds[last + 1].start - span.stop if last + 1 < len(sounds) else pause
        if (gap := min(before, after)) >= pause:
            return span
        if first < last and gap > _CLEAR_PAUSE * widest + 2:
            set_off = span
        first, last = (first - 1, last) if before < after else (first, last + 1)
        if sounds[last].stop - sounds[first].start > longest:
            return set_off or span
        span, widest = range(sounds[first].start, sounds[last].stop), max(widest, gap)


def _widened(span: range, loudness: Vector) -> range:
    """With its soft edges, as far as they rise above whatever else goes on."""
    start, stop = max(span.start - _SOFT_EDGE, 0), span.stop + _SOFT_EDGE
    others = np.r_[loudness[:start][-_PHRASE_PAUSE:], loudness[stop:][:_PHRASE_PAUSE], 0]
    limit = max(_SOFT * loudness[span.start : span.stop].max(), 2 * np.median(others))
    audible = start + np.flatnonzero(loudness[start:stop] > limit)
    return range(int(audible.min(initial=span.start)), int(audible.max(initial=span.stop - 1)) + 1)
