"""Hidden layers that make a small network's moments of noisy speech like a large one's of clean.

There are two losses. A moment must pick its own target out of a batch's. And a syllable must match
its like, in another voice or room, better than any other pair of syllables match.
"""

from collections import defaultdict
from itertools import permutations

import numpy as np
import torch
from torch.nn import functional

from tools.moments.projection import standardising, unstandardised

WIDTH, LAYERS = 256, 3
_STEPS, _PAIRS = 2400, 40  # of windows, in a batch
_RECORDED = 0.4  # the share of the pairs that are of real speech
_MOMENTS, _MOMENT_WEIGHT = 600, 2  # in a batch; of their loss
_SYLLABLES, _PROBES = 3, 7  # in a pair of windows; the moments that stand for one
_SYLLABLE = 15  # of the teacher's moments: 0.3 s
_MOMENT_SHARPNESS, _SYLLABLE_SHARPNESS = 10, 20  # of the softmaxes over cosines
_JITTER = 0.5  # noise on the standardised features, as the voices are few


def distil(heard, targets):
    """The matrices for a manifest's `projection` and `hidden`."""
    rng, vectors = np.random.default_rng(0), torch.from_numpy(targets.vectors)
    features = np.array([window.features for window in heard])
    rows = np.array([targets.at(window.number, window.places) for window in heard])
    mean, deviation = standardising(np.concatenate(features[::30], dtype=np.float32))
    features = torch.from_numpy(features).sub_(torch.from_numpy(mean))
    features = features.div_(torch.from_numpy(deviation)).bfloat16()
    jitter = _JITTER * torch.randn(8 * _PAIRS, *features.shape[1:]).bfloat16()

    head = _Head(features.shape[2], vectors.shape[1])
    optimizers = _optimizers(head)
    schedules = [torch.optim.lr_scheduler.LambdaLR(each, _rate) for each in optimizers]
    batches = _batches(rows, [window.number for window in heard], targets.utterances, rng)
    for _, (pairs, probes) in zip(range(_STEPS), batches, strict=False):
        given = features[pairs.ravel()] + jitter[rng.integers(6 * _PAIRS) :][: pairs.size]
        with torch.autocast("cpu", torch.bfloat16):
            moments = head(given)
        moments = functional.normalize(moments.float(), dim=2)
        syllables = moments[np.arange(pairs.size).reshape(-1, 2, 1, 1), probes]
        loss = _MOMENT_WEIGHT * _moment_loss(moments, rows[pairs.ravel()], vectors, rng)
        head.zero_grad()
        (loss + _syllable_loss(syllables)).backward()
        for each in *optimizers, *schedules:
            each.step()

    def matrix(layer):
        return torch.vstack([layer.weight.T, layer.bias]).half().numpy(force=True)

    first = head.first.weight.numpy(force=True).T, head.first.bias.numpy(force=True)
    hidden = unstandardised(*first, mean, deviation), *map(matrix, head.layers)
    return matrix(head.last), np.concatenate(hidden)


class _Head(torch.nn.Module):
    """As `teachbox.extractors.moments` runs it."""

    def __init__(self, channels, depth):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.last = torch.nn.Linear(channels, WIDTH), torch.nn.Linear(WIDTH, depth)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(3 * WIDTH, WIDTH) for _ in range(LAYERS))

    def forward(self, features):
        units, steps = self.first(features), features.shape[1]
        for number, layer in enumerate(self.layers):
            padded = functional.pad(units.relu(), (0, 0, 2**number, 2**number))
            seen = [padded[:, shift * 2**number :][:, :steps] for shift in range(3)]
            units = units + layer(torch.cat(seen, dim=2))
        return self.last(units)


def _optimizers(head):
    """Muon takes only matrices."""
    matrices, biases = ([p for p in head.parameters() if p.ndim == ndim] for ndim in (2, 1))
    muon = torch.optim.Muon(matrices, 0.002, 0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    return muon, torch.optim.AdamW(biases, 0.002)


def _rate(step):
    return min((step + 1) / 20, 1, (1 - step / _STEPS) / 0.7)


def _batches(rows, sounds, utterances, rng):
    """Endless pairs of windows that overlap, and their moments as [pair, side, syllable, probe]."""
    first, last = np.where(rows < 0, rows.max(), rows).min(axis=1), rows.max(axis=1)
    windows = defaultdict(list)
    for window in np.flatnonzero(last - first > _SYLLABLE / 3):
        windows[utterances[sounds[window]]].append(window)
    rendered = np.bincount(utterances) > 1
    words = [own for utterance, own in windows.items() if rendered[utterance]]
    recorded = np.array(
        [
            (one, other)
            for utterance, own in windows.items()
            if not rendered[utterance]
            for one, other in permutations(own, 2)
            if min(last[one], last[other]) - max(first[one], first[other]) >= _SYLLABLE - 1
        ]
    )
    chances = 1 / np.bincount(recorded[:, 0])[recorded[:, 0]]  # alike for each window
    while True:
        some = rng.choice(recorded, round(_RECORDED * _PAIRS), p=chances / chances.sum())
        chosen = rng.permutation(len(words))[: _PAIRS - len(some)]
        pairs = np.r_[some, [rng.choice(words[word], 2, replace=False) for word in chosen]]
        start, stop = first[pairs].max(axis=1)[:, None, None], last[pairs].min(axis=1)
        shared = stop[:, None, None] - start
        span = np.minimum(shared, _SYLLABLE)
        start = start + rng.random((_PAIRS, _SYLLABLES, 1)) * (shared - span)
        probes = start + span * (np.arange(_PROBES) + 0.5) / _PROBES
        distances = np.abs(rows[pairs][:, :, None, None] - probes[:, None, :, :, None])
        yield pairs, distances.argmin(axis=-1)


def _moment_loss(moments, rows, vectors, rng):
    some = rng.permutation(np.flatnonzero(rows >= 0))[:_MOMENTS]
    cosines = moments.flatten(0, 1)[some] @ vectors[rows.ravel()[some]].T
    return functional.cross_entropy(_MOMENT_SHARPNESS * cosines, torch.arange(len(some)))


def _syllable_loss(moments):
    """All pairs share their rivals, as one limit must serve for all words.

    A probe may match its neighbour instead, as it may in an alignment.
    """
    ones, others = (side.flatten(0, 1).transpose(0, 1) for side in moments.unbind(1))
    later = functional.pad(ones[1:] @ others[:-1].mT, (0, 0, 0, 0, 1, 0), value=-1)
    earlier = functional.pad(ones[:-1] @ others[1:].mT, (0, 0, 0, 0, 0, 1), value=-1)
    scores = _SYLLABLE_SHARPNESS * (ones @ others.mT).maximum(later).maximum(earlier).mean(0)
    pair = torch.arange(len(scores)) // _SYLLABLES
    rivals = scores.masked_fill(pair[:, None] == pair, -99).logsumexp((0, 1))
    return functional.softplus(rivals - np.log(len(scores)) - scores.diag()).mean()
