"""Spoken words in quiet, over talk and from a new speaker, with `whisper` and five clips a word.

Each speaker teaches three digits. The talk is another speaker saying the other digits without a
pause, with its peaks so many decibels under the words'.
"""

from collections import defaultdict

import numpy as np

from teachbox.core.arrays import SAMPLE_RATE
from tools.bench.sound_events import in_seconds, lay_out, score
from tools.kit import simulated_sound, sound_trials
from tools.kit.report import print_table

TRIPLES = "027", "139", "458"
PEAK, ROOM = 0.2, -65
FLUENT = "Among the teacher's other words, without a pause"
AIMS = {"Quiet": 97, "Talk 20 dB down": 88, "Talk 10 dB down": 70, "A new speaker": 90}


def _loud(clip):
    return clip.sound * (PEAK / np.abs(clip.sound).max())


def _talk(clips, length, rng):
    return np.resize(np.concatenate([_loud(clips[n]) for n in rng.permutation(len(clips))]), length)


def _fluent(words, others, rng):
    """Each word after four others, with no pause."""
    parts, truth = [np.zeros(SAMPLE_RATE, np.float32)], []
    for word in words:
        parts += [_loud(others[number]) for number in rng.choice(len(others), 4)]
        start = sum(map(len, parts)) / SAMPLE_RATE
        parts.append(_loud(word))
        truth.append((word.label, start, start + len(word.sound) / SAMPLE_RATE))
    stream = np.pad(np.concatenate(parts), (0, SAMPLE_RATE))
    return stream + simulated_sound.noise(len(stream), ROOM, rng), truth


def _runs(clips, triple, rng):
    """The case, whether it is of speakers that were fitted on, and the run."""
    speakers = sound_trials.groups(clips)
    own = {s: [c for c in clips if c.group == s and c.label in triple] for s in speakers}
    others = {s: [c for c in clips if c.group == s and c.label not in triple] for s in speakers}
    stores = [sound_trials.pick(own[speaker], rng) for speaker in speakers]
    with sound_trials.all_taught("whisper", stores) as boxes:
        for number, speaker in enumerate(speakers):
            unseen = [clip for clip in own[speaker] if clip not in stores[number]]
            order = [unseen[n] for n in rng.permutation(len(unseen))]
            stream, truth = lay_out(((c.label, _loud(c)) for c in order), 130, (2, 2.5), rng)
            stream += simulated_sound.noise(len(stream), ROOM, rng)
            chosen = speaker in sound_trials.FITTED_SPEAKERS
            heard = sound_trials.events(boxes, in_seconds(stream))
            for teacher, events in zip(speakers, heard, strict=True):
                case = "Quiet" if teacher == speaker else "A new speaker"
                yield case, chosen, (events, truth, 130)
            talk = _talk(others[speakers[number - 1]], len(stream), rng)
            for down in 20, 10:
                mixed = in_seconds(stream + talk * 10 ** (-down / 20))
                [events] = sound_trials.events([boxes[number]], mixed)
                yield f"Talk {down} dB down", chosen, (events, truth, 130)
            sentence, said = _fluent(order[:15], others[speaker], rng)
            [events] = sound_trials.events([boxes[number]], in_seconds(sentence))
            yield FLUENT, chosen, (events, said, len(sentence) / SAMPLE_RATE)
            monologue = in_seconds(_talk(others[speaker], simulated_sound.samples(60), rng))
            [events] = sound_trials.events([boxes[number]], monologue)
            yield "Those other words alone", chosen, (events, [], 60)


def run(arguments, targets):
    clips, rng, runs = (
        sound_trials.digits(arguments.data),
        np.random.default_rng(0),
        defaultdict(list),
    )
    for triple in TRIPLES:
        for case, chosen, each in _runs(clips, triple, rng):
            runs[case].append((chosen, each))
    rows = []
    for case, own in runs.items():
        words, found, _, false, _, delay = score([each for _, each in own])
        parts = [
            score([each for chosen, each in own if chosen == part])[1] for part in (True, False)
        ]
        rows.append((case, words, found, *parts, false, delay))
        if case in AIMS:
            targets.at_least(f"{case}: heard from the other speakers, %", parts[1], AIMS[case])
    header = ["Words", "Heard %", "Speakers fitted on", "The others", "False events an hour"]
    print_table(["", *header, "Longest delay, s"], rows)
