"""What one grid of patches says of each candidate class. These are numba kernels.

Patches are int8 unit vectors as [depth, patch], and a class is its few nearest examples. Every
figure is turned so that more speaks for the class. ⟨x | w⟩ is the mean of x weighted by w.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from teachbox.scan.patches import PER_PRODUCT, match_patches
from teachbox.util.jit import compiled

Bytes: TypeAlias = NDArray[np.int8]
Reals: TypeAlias = NDArray[np.float32]

_VOTE_SHARPNESS = np.float32(10)
_NOISE = np.float32(0.4)  # the squared distance by which other light may move a patch
_TINY = np.float32(1e-12)
_ZERO, _ONE = np.float32(0), np.float32(1)


class Anywhere(NamedTuple):
    """Each patch finds its nearest, wherever that lies, so a thing that has moved still matches.

    This is naive-Bayes nearest neighbour (Boiman, Shechtman and Irani, 2008). S is each query
    patch's greatest cosine in the class, O the greatest in any other class, and M = max(S − O, 0).
    B is each patch of the class's nearest example's greatest cosine in the query.
    ~ is a 3 × 3 blur.
    """

    fit: float  # mean S
    best_part: float  # max ~S
    worst_part: float  # −max ~(1 − S): is anything unexplained, as in PatchCore (Roth et al., 2022)
    middle_fit: float  # ⟨S | nearness to the middle⟩, where people hold things
    margin: float  # √⟨M² | M⁴⟩: is there something that only this class has
    margin_peak: float  # max ~M: the same, for neighbouring patches
    fit_at_margin: float  # ⟨S | (~M)⁴⟩: does that really match
    fit_where_others_fail: float  # ⟨S | (1 − O)⁴⟩
    vote: float  # ⟨softmax over classes of S | max(S, O)⁴⟩, in which a new background abstains
    presence: float  # mean B
    missing_part: float  # −max ~(1 − B)
    own_part_presence: float  # ⟨B | distance⁴ from the other classes there⟩: is the thing there


class InPlace(NamedTuple):
    """Each patch is compared with the one in the same place, as suits a fixed camera.

    G is the squared distance to the class's example and H to the closest rival's. A is that between
    their means, and W = (A / (their variances + noise))² is Fisher's ratio, squared.
    """

    gap: float  # −mean ∜G: is it the same scene
    worst_gap: float  # −log max G
    near: float  # −log ⟨G | W⟩: does it match where the two classes differ
    far: float  # log ⟨H | W⟩
    apart: float  # log ⟨A | W⟩
    rival_gap: float  # mean ∜A: are the two classes states of one scene
    wins: float  # asinh ⟨max(H − 2G, 0) / (G + noise) | W⟩, in which hidden patches abstain


FIELDS = (*Anywhere._fields, *InPlace._fields)
_WIDTH, _IN_PLACE = len(FIELDS), len(Anywhere._fields)


@compiled
def patch_evidence(
    query: Bytes, examples: Bytes, columns: int
) -> tuple[Reals, Reals, NDArray[np.int64]]:
    """From [class, example, depth, patch]: the evidence as [class, field], then two maps.

    The maps are [class, patch]: how much each patch stands out for the class, and the example in
    which it found its nearest.
    """
    classes, count, depth, patches = examples.shape
    forward, backward = match_patches(query, examples.reshape((-1, depth, patches)))
    fits, nearest = _best_of(forward.reshape((classes, count, patches)))
    gaps, apart, variances = _distances(query, examples)
    shares, middle = _softmax(fits), _middle(patches // columns, columns)

    evidence = np.empty((classes, _WIDTH), np.float32)
    salience = np.empty((classes, patches), np.float32)
    others, distinct = np.empty(patches, np.float32), np.empty(patches, np.float32)
    for own in range(classes):
        others[:], distinct[:] = 0, 4
        for other in range(classes):
            for patch in range(patches if other != own else 0):
                others[patch] = max(others[patch], fits[other, patch])
                distinct[patch] = min(distinct[patch], apart[own, other, patch])
        fit, presence = fits[own], backward[own * count]
        margin = np.maximum(fit - others, _ZERO)
        blurred = _blur(margin, columns)
        anywhere = Anywhere(
            fit=_mean(fit),
            best_part=_max(_blur(fit, columns)),
            worst_part=-_max(_blur(_ONE - fit, columns)),
            middle_fit=_focus(fit, middle),
            margin=np.sqrt(_focus(margin * margin, margin)),
            margin_peak=_max(blurred),
            fit_at_margin=_focus(fit, blurred),
            fit_where_others_fail=_focus(fit, _ONE - others),
            vote=_focus(shares[own], np.maximum(fit, others)),
            presence=_mean(presence),
            missing_part=-_max(_blur(_ONE - presence, columns)),
            own_part_presence=_focus(presence, np.sqrt(distinct)),
        )
        for field, value in enumerate(anywhere):
            evidence[own, field] = value
        for field, value in enumerate(_in_place(own, gaps, apart, variances)):
            evidence[own, _IN_PLACE + field] = value
        if classes == 1:  # no other class explains the background, so seek what is odd and moved
            margin = _oddness(query) * (gaps[own] + _NOISE / np.float32(4)) * fit * fit
        found = _blur(margin * fit, columns)
        for patch in range(patches):
            salience[own, patch] = found[patch]
    return evidence, salience, nearest


@compiled
def _in_place(own: int, gaps: Reals, apart: Reals, variances: Reals) -> InPlace:
    gap = gaps[own]
    overall, worst = -_mean_root(gap), -np.log(_max(gap) + _NOISE / 50)
    result = InPlace(overall, worst, 0.0, 0.0, 0.0, 0.0, 0.0)
    least_lead = np.inf
    for rival in range(len(gaps)):
        if rival == own:
            continue
        between = apart[own, rival]
        weights = np.sqrt(between / (variances[own] + variances[rival] + _NOISE))
        near, far = _focus(gap, weights), _focus(gaps[rival], weights)
        lead = float((far - near) / (_NOISE + 2 * min(near, far)))
        if lead < least_lead:
            least_lead = lead
            wins = np.maximum(gaps[rival] - gap - gap, _ZERO) / (gap + _NOISE)
            result = InPlace(
                gap=overall,
                worst_gap=worst,
                near=-np.log(near + _NOISE / 10),
                far=np.log(far + _NOISE / 10),
                apart=np.log(_focus(between, weights) + _NOISE / 10),
                rival_gap=_mean_root(between),
                wins=np.arcsinh(3 * _focus(wins, weights)),
            )
    return result


@compiled
def _distances(query: Bytes, examples: Bytes) -> tuple[Reals, Reals, Reals]:
    """Squared, patch by patch: to each class's closest example, between and within classes."""
    classes, count, depth, patches = examples.shape
    share = np.float32(1 / count)
    gaps = np.empty((classes, patches), np.float32)
    apart = np.zeros((classes, classes, patches), np.float32)
    variances = np.empty((classes, patches), np.float32)
    means = np.zeros((classes, depth, patches), np.float32)
    gap = np.empty(patches, np.float32)
    for own in range(classes):
        least, mean = np.inf, means[own]
        for example in range(count):
            gap[:] = 0
            for plane in range(depth):
                for patch in range(patches):
                    value = np.float32(examples[own, example, plane, patch])
                    mean[plane, patch] += share * value
                    difference = value - np.float32(query[plane, patch])
                    gap[patch] += PER_PRODUCT * difference * difference
            if _mean(gap) < least:
                least = _mean(gap)
                for patch in range(patches):
                    gaps[own, patch] = gap[patch]
        variances[own] = 1  # of unit vectors, it is 1 − |mean|²
        for plane in range(depth):
            for patch in range(patches):
                variances[own, patch] -= PER_PRODUCT * mean[plane, patch] * mean[plane, patch]
        variances[own] = np.maximum(variances[own], _ZERO)  # rounding can take it below
        for other in range(own):
            for plane in range(depth):
                for patch in range(patches):
                    difference = mean[plane, patch] - means[other, plane, patch]
                    apart[own, other, patch] += PER_PRODUCT * difference * difference
            for patch in range(patches):
                apart[other, own, patch] = apart[own, other, patch]
    return gaps, apart, variances


@compiled
def _best_of(fits: Reals) -> tuple[Reals, NDArray[np.int64]]:
    """The maximum over the examples of [class, example, patch], and which one has it."""
    classes, count, patches = fits.shape
    best, which = np.zeros((classes, patches), np.float32), np.zeros((classes, patches), np.int64)
    for own in range(classes):
        for example in range(count):
            for patch in range(patches):
                better = fits[own, example, patch] > best[own, patch]
                which[own, patch] = example if better else which[own, patch]
                best[own, patch] = max(best[own, patch], fits[own, example, patch])
    return best, which


@compiled
def _softmax(fits: Reals) -> Reals:
    """Over the classes of [class, patch]."""
    shares = np.empty_like(fits)
    for patch in range(fits.shape[1]):
        total = _ZERO
        for own in range(len(fits)):
            fit = min(fits[own, patch], _ONE + _ONE)  # stored patches may not be unit vectors
            shares[own, patch] = np.exp(_VOTE_SHARPNESS * fit)
            total += shares[own, patch]
        for own in range(len(fits)):
            shares[own, patch] /= total
    return shares


@compiled
def _oddness(query: Bytes) -> Reals:
    """Each patch's squared distance from the mean one, a measure of saliency."""
    distances = np.zeros(query.shape[1], np.float32)
    for plane in query:
        mean = np.float32(plane.sum() / len(plane))
        for patch in range(len(plane)):
            distances[patch] += PER_PRODUCT * (plane[patch] - mean) * (plane[patch] - mean)
    return distances


@compiled
def _middle(rows: int, columns: int) -> Reals:
    weights = np.empty(rows * columns, np.float32)
    for row in range(rows):
        for column in range(columns):
            down, across = (row + 0.5) / rows - 0.5, (column + 0.5) / columns - 0.5
            weights[row * columns + column] = 1 / (1 + 5 * (down**2 + across**2))
    return weights


@compiled
def _blur(values: Reals, columns: int) -> Reals:
    """By [1, 2, 1] / 4 along both axes, with zeros outside."""
    size = len(values)
    across, blurred = np.zeros(size + 2 * columns, np.float32), np.empty(size, np.float32)
    for start in range(0, size, columns):
        row, left = values[start : start + columns], _ZERO
        for column in range(columns):
            right = row[column + 1] if column + 1 < columns else _ZERO
            across[columns + start + column] = left + row[column] + row[column] + right
            left = row[column]
    own, below = across[columns:], across[2 * columns :]
    for patch in range(size):
        blurred[patch] = (across[patch] + own[patch] + own[patch] + below[patch]) / np.float32(16)
    return blurred


@compiled
def _focus(values: Reals, focus: Reals) -> float:
    """⟨values | focus⁴⟩: a soft maximum, which needs no sort."""
    total = weights = _ZERO
    for patch in range(len(values)):
        square = focus[patch] * focus[patch]
        weight = square * square + _TINY
        total += weight * values[patch]
        weights += weight
    return float(np.float64(total / weights))


@compiled
def _mean(values: Reals) -> float:
    total = _ZERO
    for patch in range(len(values)):
        total += values[patch]
    return float(np.float64(total) / len(values))


@compiled
def _mean_root(values: Reals) -> float:
    """The mean of the fourth roots, which a few large values don't sway."""
    return _mean(np.sqrt(np.sqrt(values)))


@compiled
def _max(values: Reals) -> float:
    most = _ZERO
    for patch in range(len(values)):
        most = max(most, values[patch])
    return float(np.float64(most))
