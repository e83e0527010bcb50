"""Accuracy on clips, with default settings and five clips a class."""

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from teachbox import extractors
from teachbox.box import Box
from teachbox.core.arrays import SAMPLE_RATE
from tools.kit import sound_trials
from tools.kit.report import print_table

DRAWS = 3  # of the clips to teach, for each fold or speaker
SEGMENTS = 1, 2, 5, 10, 20, 40, 80, 160
FORMATS = {
    "44.1 kHz, stereo, 16-bit": "-ar 44100 -ac 2 -c:a pcm_s16le",
    "48 kHz, mono, 24-bit": "-ar 48000 -c:a pcm_s24le",
    "48 kHz, stereo, float": "-ar 48000 -ac 2 -c:a pcm_f32le",
    "16 kHz, mono, 16-bit, 12 dB quieter": "-ar 16000 -af volume=-12dB -c:a pcm_s16le",
}
PLAIN = "-ar 16000 -c:a pcm_s16le"


def accuracy(model, splits):
    """Percentages: the label is right; the best class is, though the label may be unknown."""
    right = []
    for examples, tests in splits:
        with sound_trials.taught(model, examples) as box:
            for clip in tests:
                answer = box.classify(clip.sound)
                right.append((answer.label == clip.label, answer.best == clip.label))
    return (100 * np.mean(right, axis=0)).tolist()


def other_groups(clips):
    """Each fold or speaker is tested on what the others taught."""
    rng = np.random.default_rng(0)
    for group in sound_trials.groups(clips) * DRAWS:
        examples = sound_trials.pick([clip for clip in clips if clip.group != group], rng)
        yield examples, [clip for clip in clips if clip.group == group]


def same_group(clips, test_own=True):
    """One speaker teaches, and is tested on other clips, or the other speakers are."""
    rng = np.random.default_rng(0)
    for group in sound_trials.groups(clips) * DRAWS:
        own = [clip for clip in clips if clip.group == group]
        examples = sound_trials.pick(own, rng)
        others = [clip for clip in clips if clip.group != group][rng.integers(5) :: 5]
        yield examples, [clip for clip in own if clip not in examples] if test_own else others


def esc10(data, targets):
    _esc10("yamnet", data, targets, 96)


def esc10_whisper(data, targets):
    _esc10("whisper", data, targets, 70)


def _esc10(model, data, targets, aim):
    folds = defaultdict(list)
    for examples, tests in other_groups(sound_trials.esc10(data)):
        fitted = tests[0].group in sound_trials.FITTED_FOLDS
        folds["Folds fitted on" if fitted else "The others"].append(
            accuracy(model, [(examples, tests)])
        )
    folds["All"] = [figures for own in folds.values() for figures in own]
    rows = [(name, *np.mean(own, axis=0).tolist()) for name, own in folds.items()]
    print_table([f"ESC-10, {model}, a fold not taught", "Label %", "Best %"], rows)
    targets.at_least(f"ESC-10, {model}", rows[-1][1], aim)


def digits(data, targets):
    clips, rows = sound_trials.digits(data), []
    for model in "yamnet", "whisper":
        same = accuracy(model, same_group(clips))
        new = accuracy(model, other_groups(clips))
        lone = accuracy(model, same_group(clips, test_own=False))
        rows += [
            (model, "same speaker", *same),
            (model, "new speaker, taught by the five others", *new),
            (model, "new speakers, taught by one", *lone),
        ]
        targets.at_least(f"Digits, same speaker, {model}", same[0], 97)
    targets.at_least("Digits, new speaker, whisper", new[0], 92)
    print_table(["Model", "Digits", "Label %", "Best %"], rows)


def formats(data, targets):
    """FFmpeg's own program makes the copies."""
    rows = []
    for model, clips in (
        ("yamnet", sound_trials.esc10(data)),
        ("whisper", sound_trials.digits(data)),
    ):
        split = other_groups(clips) if model == "yamnet" else same_group(clips)
        examples, tests = next(split)
        with sound_trials.taught(model, examples) as box, tempfile.TemporaryDirectory() as folder:
            labels = []
            for clip in tests:
                command = ["ffmpeg", "-v", "error", "-y", "-i", clip.path]
                copies = [Path(folder, f"{number}.wav") for number in range(len(FORMATS) + 1)]
                for options, copy in zip([PLAIN, *FORMATS.values()], copies, strict=True):
                    command += [*options.split(), copy]
                subprocess.run(command, check=True)
                labels.append([box.classify(copy).label for copy in copies])
        for number, name in enumerate(FORMATS, 1):
            same = sum(row[number] == row[0] for row in labels)
            rows.append((model, name, f"{same} of {len(labels)}"))
        same = np.mean([len(set(row)) == 1 for row in labels])
        targets.at_least(f"Clips with one label in all formats, {model}, %", 100 * same, 100)
    print_table(["Model", "Copy", "Same label as at 16 kHz, mono, 16-bit"], rows)


def segments(data, targets):
    """As in the paper, a clip is its one-second vectors, joined; four folds teach the fifth."""
    clips, model = sound_trials.esc10(data), extractors.load("yamnet")
    window, size = model.input.window, model.identity.tap_sizes[0]
    sounds = [np.pad(clip.sound, (0, 5 * SAMPLE_RATE))[: 5 * SAMPLE_RATE] for clip in clips]
    seconds = np.reshape(sounds, (-1, SAMPLE_RATE))[:, :window]
    embeddings = [model.network(model.input.prepare(second))[:size] for second in seconds]
    joined = np.reshape(embeddings, (len(clips), -1))
    labels, folds = np.array([clip[:2] for clip in clips]).T
    right = {(rule, c): 0 for rule in ("vote", "learned") for c in SEGMENTS}
    for fold in sound_trials.groups(clips):
        with tempfile.TemporaryDirectory() as folder:
            with Box(folder, f"vectors:{joined.shape[1]}") as box:
                for label in sorted(set(labels)):
                    box.teach(str(label), joined[(labels == label) & (folds != fold)])
            for rule, c in right:
                with Box(folder, rule=rule, segments=c) as box:
                    box.refit()
                    answers = [box.classify(vector).best for vector in joined[folds == fold]]
                right[rule, c] += int(np.sum(answers == labels[folds == fold]))
    rows = [
        (rule, *(100 * right[rule, c] / len(clips) for c in SEGMENTS))
        for rule in ("vote", "learned")
    ]
    print_table(["Accuracy %, c =", *SEGMENTS], rows)


PARTS = esc10, esc10_whisper, digits, formats, segments


def run(arguments, targets):
    for part in arguments.parts:
        part(arguments.data, targets)
