"""A linear map from a network's layer to moments, which keeps what tells speech sounds apart.

Each word is cut into states of about 60 ms. Linear discriminant analysis gives a first map, under
which the states are aligned anew (Viterbi training).
"""

import numpy as np
import torch

from teachbox.core.arrays import SAMPLE_RATE, unit_length
from teachbox.scan.alignment import align

DEPTH = 64
_STATE = 0.06 * SAMPLE_RATE


def fit_projection(words, step):
    """`words` are each a word's number and its moments' features."""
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
    mean, deviation = standardising(features)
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
                own[word][aligned(piece, means[own[word]])]
                for word, piece in zip(numbers, pieces, strict=True)
            ]
        )
    weights = _discriminant(features, states, scatter)
    return unstandardised(weights, np.zeros(DEPTH), mean, deviation)


def standardising(features):
    """The mean and deviation of each channel."""
    deviation = features.std(axis=0)
    return features.mean(axis=0), deviation + deviation.mean() / 4  # some hardly ever fire


def unstandardised(weights, bias, mean, deviation):
    """A layer's matrix, for features as they come. Its last row is added."""
    weights = weights / deviation[:, None]
    return np.r_[weights, [bias - mean @ weights]].astype(np.float16)


def _means(features, states):
    sums = torch.zeros(states.max() + 1, features.shape[1])
    sums.index_add_(0, torch.from_numpy(states), torch.from_numpy(features))
    return sums.numpy() / np.maximum(np.bincount(states), 1)[:, None].astype(np.float32)


def _discriminant(features, states, scatter):
    means = _means(features, states)
    between = (means.T * np.bincount(states) / len(states)) @ means
    return discriminant(between, scatter - between, DEPTH)


def discriminant(between, within, depth):
    """With the scatter within classes shrunk halfway to a sphere."""
    variances, axes = np.linalg.eigh(within)
    whitening = axes / np.sqrt(variances + variances.mean())
    directions = np.linalg.eigh(whitening.T @ between @ whitening)[1][:, ::-1][:, :depth]
    return (whitening @ directions).astype(np.float32)


def aligned(moments, states):
    """Each moment's state, by aligning it with the states drawn out to the same length."""
    evenly = np.arange(len(moments)) * len(states) // len(moments)
    _, places, _ = align(states[evenly].T.copy(), moments.T.copy(), 1, 0.0)
    return evenly[places.clip(0)]
