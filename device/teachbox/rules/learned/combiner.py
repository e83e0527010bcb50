"""From each candidate class's evidence to its logit, by weights that were fitted once, on episodes.

    logit = v · relu(W x + b) + c + a · max(log odds, floor)

x is the class's evidence and its lead over the best other class, standardised. All classes share
the weights, so their number is free. "None of them" has the logit 0.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import resources
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from teachbox.core.arrays import Vector, Vectors
from teachbox.errors import ModelError
from teachbox.rules.base import Arrays, Floats
from teachbox.rules.learned import patch_evidence, whole_evidence
from teachbox.rules.training_set import Indices

LOG_ODDS_FLOOR = -8.0
MAX_DEVIATIONS = 6.0  # evidence that is stranger than any in the fit counts no more


class Combiner(NamedTuple):
    mean: Vector
    deviation: Vector
    hidden_weights: Vectors  # Wᵀ
    hidden_bias: Vector  # b
    output_weights: Vector  # v
    output_bias: Vector  # c
    log_odds_weight: Vector  # a
    error_cost: Vector  # of a wrong label, where a right one gains 1 and unknown gains nothing
    usual_margin: Vector  # the median `margin` of right answers

    def logits(self, evidence: Vectors) -> Vector:
        """`evidence` is [class, field], and its first field is the scan's log odds."""
        inputs = (with_leads(evidence) - self.mean) / self.deviation
        np.minimum(np.maximum(inputs, -MAX_DEVIATIONS, out=inputs), MAX_DEVIATIONS, out=inputs)
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)
        direct = self.log_odds_weight * np.maximum(evidence[:, 0], LOG_ODDS_FLOOR)
        logits: Vector = hidden @ self.output_weights + self.output_bias + direct
        return logits

    def margin(self, logits: Vector) -> float:
        """log P(best) / (P(none) + error cost × P(other classes)). Under 0, unknown is the answer.

        This is Chow's reject rule (1970), with unknown as the right answer to "none of them".
        """
        *others, best = sorted(logits.tolist())
        top = max(best, 0.0)  # so that no power overflows
        rivals = float(self.error_cost) * sum(math.exp(other - top) for other in others)
        return float(best - top - math.log(math.exp(-top) + rivals + 1e-300))


def with_leads(evidence: Vectors) -> Vectors:
    """Each field, then how far each lies above the best other class's."""
    if len(evidence) == 1:
        return np.concatenate([evidence, np.zeros_like(evidence)], axis=1)
    second, first = np.sort(evidence, axis=0)[-2:]
    return np.concatenate([evidence, evidence - np.where(evidence == first, second, first)], axis=1)


def all_scores(log_odds: Floats, candidates: Indices, logits: Vector) -> Floats:
    """Other classes trail the weakest candidate as far as they trailed the last in the scan."""
    every = np.minimum(log_odds - log_odds[candidates[-1]], 0) + logits.min()
    every[candidates] = logits
    odds = np.exp(every - logits.max())
    scores: Floats = odds / odds.sum()
    return scores


@cache
def load_combiner(name: str | None, grids: int) -> tuple[Combiner, int]:
    """A file's combiner for the most of so many grids, and how many it reads."""
    with opened(name or str(resources.files("teachbox.models") / "general-combiner.npz")) as file:
        used = max(n for n in range(grids + 1) if f"{n}/mean" in file)
        combiner = Combiner(*(file[f"{used}/{field}"] for field in Combiner._fields))
        fields = len(whole_evidence.FIELDS) + used * len(patch_evidence.FIELDS)
        combiner.logits(np.zeros((2, fields), np.float32))
    return combiner, used


@contextmanager
def opened(path: str) -> Iterator[Arrays]:
    """A file of fitted weights. Whatever goes wrong while it is read is put down to the file."""
    try:
        with np.load(path) as file:
            yield file
    except OSError as error:
        raise ModelError(f"The combiner {path} can't be read: {error.strerror}.") from error
    except (BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is no combiner for this model; fit one again.") from error
