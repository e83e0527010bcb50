"""The map from a network's layer to moments, which keeps what tells speech sounds apart.

Each word is cut into states of about 60 ms. Linear discriminant analysis gives a first map, under
which the states are aligned anew (Viterbi training). If the manifest names a hidden layer, both are
then refined: a moment must pick its own state out of all, and a syllable must match its like, in
another voice and room and over talk, better than any other pair of syllables match.
"""

from itertools import product

import numpy as np
import torch
from torch.nn import functional

from teachbox.core.arrays import SAMPLE_RATE, unit_length
from teachbox.scan.alignment import align
from tools.kit.simulated_sound import at_level, windows_of
from tools.moments import rooms

DEPTH, HIDDEN = 64, 256
_STATE = 0.06 * SAMPLE_RATE
_LONGEST_WORD = 13_000  # samples
_TURNS = 8  # for each word, which has six renderings
_STEPS, _PAIRS = 1000, 192
_SYLLABLE, _PROBES = 5, 8  # states; the moments that stand for them
_STATE_SHARPNESS, _SYLLABLE_SHARPNESS = 10, 20  # of the softmaxes over cosines
_JITTER = 0.5  # noise on the standardised features, as synthetic voices vary less than real ones


def spoken_words(dictionary, model, features, step, rng):
    """Each word several times, as its number and the `features` of its moments."""
    words = [sound for sounds in dictionary for sound in sounds]
    for turn, (which, sounds) in product(range(_TURNS), enumerate(dictionary)):
        word = rooms.faster(sounds[~turn % len(sounds)], rng.uniform(0.85, 1.15))
        word = rooms.unevenly(word, rng)
        if len(word) > _LONGEST_WORD:
            word = rooms.faster(word, len(word) / _LONGEST_WORD)
        start = int(rng.integers(10_000, 16_000))
        sound = np.pad(at_level(word, 0), (start, 8000))
        if rng.random() < 0.2:  # within a sentence
            sound[start - 8000 : start], sound[-8000:] = (
                rooms.talk(words, 8000, rng) for _ in "ab"
            )
        if rng.random() < 0.5:
            sound = sound + rooms.talk(words, len(sound), rng) * 10 ** (-rng.uniform(5, 22) / 20)
        sound = rooms.Room.drawn(rng, 0.7).heard(sound, rng)[: len(sound)] * 0.03
        sound = sound + rooms.background(len(sound), rng.uniform(-75, -42), rng)
        latest, earliest = start + step, start + len(word) - step - model.window
        windows = windows_of(sound.astype(np.float32), model)
        if windows := [window for window in windows if earliest <= window.start <= latest]:
            window = windows[rng.integers(len(windows))]
            first, stop = (round((at - window.start) / step) for at in (start, start + len(word)))
            moments = features(window.sound)[max(first, 0) : stop]
            yield which, moments.astype(np.float16)


def fit_projection(words, step, hidden):
    """The matrices for `projection` and, if it is wanted, for `hidden`."""
    words = [(word, moments) for word, moments in words if len(moments)]
    numbers, lengths = np.array([(word, len(moments)) for word, moments in words]).T
    usual = [np.median(lengths[numbers == word]) for word in range(numbers.max() + 1)]
    counts = np.maximum(np.round(np.array(usual) * step / _STATE), 2).astype(int)
    own = np.split(np.arange(counts.sum()), counts.cumsum()[:-1])
    states = np.concatenate(
        [
            own[word][np.arange(n) * counts[word] // n]
            for word, n in zip(numbers, lengths, strict=True)
        ]
    )

    features = np.concatenate([moments for _, moments in words], dtype=np.float32)
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    deviation += deviation.mean() / 4  # some channels hardly ever fire
    features -= mean
    features /= deviation
    scatter = features.T @ features / len(features)
    for _ in range(2):
        moments = unit_length(features @ _discriminant(features, states, scatter))
        means, pieces = (
            unit_length(_means(moments, states)),
            np.split(moments, lengths.cumsum()[:-1]),
        )
        states = np.concatenate(
            [
                own[word][_states(piece, means[own[word]])]
                for word, piece in zip(numbers, pieces, strict=True)
            ]
        )
    first = _discriminant(features, states, scatter)
    layers = [(first, np.zeros(DEPTH))]
    if hidden:
        head = _Head(first)
        _refine(head, features, states, _syllable_pairs(numbers, lengths, states, own))
        layers = [
            (each.weight.numpy(force=True).T, each.bias.numpy(force=True))
            for each in (head.output, head.hidden)
        ]
    return [_unstandardised(*layer, mean, deviation) for layer in layers]


def _unstandardised(weights, bias, mean, deviation):
    """A layer's matrix, for features as they come. Its last row is added."""
    weights = weights.copy()
    weights[: len(mean)] /= deviation[:, None]
    return np.r_[weights, [bias - mean @ weights[: len(mean)]]].astype(np.float16)


def _means(features, states):
    sums = torch.zeros(states.max() + 1, features.shape[1])
    sums.index_add_(0, torch.from_numpy(states), torch.from_numpy(features))
    return sums.numpy() / np.maximum(np.bincount(states), 1)[:, None].astype(np.float32)


def _discriminant(features, states, scatter):
    """With the scatter within states shrunk halfway to a sphere."""
    means = _means(features, states)
    between = (means.T * np.bincount(states) / len(states)) @ means
    variances, axes = np.linalg.eigh(scatter - between)
    whitening = axes / np.sqrt(variances + variances.mean())
    directions = np.linalg.eigh(whitening.T @ between @ whitening)[1][:, ::-1][:, :DEPTH]
    return (whitening @ directions).astype(np.float32)


def _states(moments, means):
    """Each moment's state, by aligning it with the states drawn out to the same length."""
    evenly = np.arange(len(moments)) * len(means) // len(moments)
    _, places, _ = align(means[evenly].T.copy(), moments.T.copy(), 1, 0.0)
    return evenly[places.clip(0)]


def _syllable_pairs(numbers, lengths, states, own):
    """Endless batches of moments' numbers, as [pair, side, probe]."""
    rng, starts = np.random.default_rng(0), lengths.cumsum() - lengths
    _, firsts, runs, sizes = np.unique(
        np.repeat(np.arange(len(lengths)), lengths) * (states.max() + 1) + states,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    progress = states + (np.arange(len(states)) - firsts[runs] + 0.5) / sizes[runs]
    said = [np.flatnonzero(numbers == word) for word in range(len(own))]

    def pair(word):
        span = min(_SYLLABLE, len(own[word]))
        first = own[word][0] + rng.uniform(0, len(own[word]) - span)
        probes = first + (np.arange(_PROBES) + 0.5) * span / _PROBES
        return [
            starts[n] + progress[starts[n] :][: lengths[n] - 1].searchsorted(probes)
            for n in rng.permutation(said[word])[:2]
        ]

    while True:
        yield np.array([pair(word) for word in rng.permutation(len(own))[:_PAIRS]])


class _Head(torch.nn.Module):
    def __init__(self, first):
        super().__init__()
        torch.manual_seed(0)
        self.hidden = torch.nn.Linear(len(first), HIDDEN)
        self.output = torch.nn.Linear(len(first) + HIDDEN, DEPTH)
        self.output.weight.data[:, : len(first)] = torch.from_numpy(first.T) / 2

    def forward(self, features):
        both = torch.cat([features, self.hidden(features).relu()], dim=1)
        return functional.normalize(self.output(both))


def _refine(head, features, states, syllables):
    means = torch.from_numpy(_means(features, states))
    features, states = torch.from_numpy(features), torch.from_numpy(states)
    means = torch.nn.Parameter(0.3 * head(means).detach())
    optimizer = torch.optim.AdamW([means, *head.parameters()], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.002, total_steps=_STEPS)
    count = _PAIRS * 2 * _PROBES
    jitter = _JITTER * torch.randn(3 * count, features.shape[1])
    for _, batch in zip(range(_STEPS), syllables, strict=False):
        rows = torch.from_numpy(batch.ravel())
        moments = head(features[rows] + jitter[torch.randint(2 * count, []) :][: len(rows)])
        some = torch.randint(len(rows), [count // 8])
        logits = _STATE_SHARPNESS * moments[some] @ functional.normalize(means).T
        loss = functional.cross_entropy(logits, states[rows[some]]) / 2
        optimizer.zero_grad()
        (loss + _syllable_loss(moments.view(*batch.shape, DEPTH))).backward()
        optimizer.step()
        schedule.step()


def _syllable_loss(moments):
    """All pairs share their rivals, as one limit must serve for all words.

    A probe may match its neighbour instead, as it may in an alignment.
    """
    ones, others = moments[:, 0].transpose(0, 1), moments[:, 1].permute(1, 2, 0)
    later = functional.pad(ones[1:] @ others[:-1], (0, 0, 0, 0, 1, 0), value=-1)
    earlier = functional.pad(ones[:-1] @ others[1:], (0, 0, 0, 0, 0, 1), value=-1)
    scores = _SYLLABLE_SHARPNESS * (ones @ others).maximum(later).maximum(earlier).mean(0)
    rivals = scores.masked_fill(torch.eye(len(scores), dtype=torch.bool), -99).logsumexp((0, 1))
    return functional.softplus(rivals - np.log(len(scores)) - scores.diag()).mean()
