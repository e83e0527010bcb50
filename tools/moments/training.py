"""Fitting a sound model's combiner, so that each sound gives its event and nothing else does."""

from typing import NamedTuple

import numpy as np
import torch

from teachbox.pipeline.sound.events import EVENT_FAMILIARITY
from teachbox.rules.learned.combiner import LOG_ODDS_FLOOR, MAX_DEVIATIONS, Combiner

MEMBERS, HIDDEN = 5, 32
_ROUNDS, _STEPS, _BATCH = 14, 300, 256
_SPARSITY = 0.0001
_JITTER = 0.07  # deviations, of noise on the evidence, so that no small difference is relied on
_ABSENT = -1e4

# What it costs to miss a sound of each case, and to give a wrong event for one question of it.
MISS_COSTS = {
    "pattern": 16,
    "alarm": 16,
    "real": 16,
    "real clip": 10,
    "loose": 8,
    "machine": 12,
    "real word": 5,
    "word over talk": 3,
    "real word over talk": 10,
    "word in a sentence": 1,
    "real word in a sentence": 0.5,
    "word in a new voice": 1.5,
    "real word in a new voice": 4,
}
FALSE_COSTS = {
    "untaught word": 24,
    "untaught talk": 40,
    "untaught noise": 60,
    "untaught real word": 40,
    "untaught word over talk": 12,
    "untaught real word over talk": 12,
    "untaught word in a sentence": 40,
    "untaught real word in a sentence": 80,
}
FALSE_COST = 4
_DISTILLATION = 1.0  # among real sounds the scan's ranking is hard to beat
CLIP_LEEWAY = 3.5  # log odds; all day's sounds may cause an event, but a clip is asked about once


class Questions(NamedTuple):
    """A row for each candidate, and `first` tells where each question's begin."""

    inputs: np.ndarray
    right: np.ndarray
    allowed: np.ndarray
    first: np.ndarray
    case: np.ndarray
    occasion: np.ndarray

    def rows(self, chosen):
        """[question, candidate], and which of those are there."""
        starts, counts = self.first[chosen], np.diff(self.first)[chosen]
        steps = np.arange(counts.max())
        return starts[:, None] + np.minimum(steps, counts[:, None] - 1), steps < counts[:, None]


def stacked(questions):
    inputs, right, allowed, case, occasion = zip(*questions, strict=True)
    first = np.cumsum([0, *map(len, right)])
    by_candidate = map(np.concatenate, (inputs, right, allowed))
    return Questions(
        *by_candidate, first, np.array(case), np.unique(occasion, return_inverse=True)[1]
    )


def fit_combiner(questions, seed=0):
    """Few questions are hard, so each round draws them by their loss (importance sampling)."""
    rng, count = np.random.default_rng(seed), len(questions.case)
    torch.manual_seed(seed)
    network = _Network(questions.inputs[::7].astype(np.float32))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=_ROUNDS * _STEPS)
    cases = questions.case.tolist()
    false_costs = np.array([FALSE_COSTS.get(case, FALSE_COST) for case in cases])
    miss_costs = np.array([MISS_COSTS.get(case, 1) for case in cases])
    due = np.add.reduceat(questions.right, questions.first[:-1]) > 0
    distilled = _DISTILLATION * np.isin(questions.case, ["real", "real clip"])
    for _ in range(_ROUNDS):
        with torch.no_grad():
            pieces = np.array_split(np.arange(count), 40)
            losses = torch.cat([_losses(network, questions, each) for each in pieces]).numpy()
        # An occasion rests on the questions that answer it best (multiple-instance learning).
        shares = due * (np.exp(-losses[:, 1].astype(np.float64) / MEMBERS) + 1e-30)
        shares /= np.bincount(questions.occasion, shares)[questions.occasion] + 1e-300
        costs = np.c_[false_costs, miss_costs * shares, distilled]
        chances = np.sqrt((costs * losses).sum(axis=1).clip(1e-4))
        chances /= chances.sum()
        costs = torch.from_numpy(costs / chances[:, None] / miss_costs.dot(shares)).float()
        for batch in rng.choice(count, (_STEPS, _BATCH), p=chances):
            loss = (costs[batch] * _losses(network, questions, batch)).sum() / _BATCH
            optimizer.zero_grad()
            (loss + _SPARSITY * network.lasso()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimizer.step()
            schedule.step()
    return network.combiner()


class _Network(torch.nn.Module):
    def __init__(self, sample):
        super().__init__()
        self.mean, self.deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-3
        self.hidden = torch.nn.Linear(len(self.mean), MEMBERS * HIDDEN)
        self.output = torch.nn.Parameter(torch.randn(MEMBERS, HIDDEN) / 10)
        self.bias, self.direct = (torch.nn.Parameter(torch.full([MEMBERS], s)) for s in (-3.0, 0.5))

    def forward(self, given):
        standard = (given - torch.from_numpy(self.mean)) / torch.from_numpy(self.deviation)
        if torch.is_grad_enabled():
            standard += _JITTER * torch.randn_like(standard)
        units = self.hidden(standard.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)).relu()
        log_odds = given[..., :1].clamp(min=LOG_ODDS_FLOOR)
        return (
            (units.unflatten(-1, self.output.shape) * self.output).sum(-1)
            + self.bias
            + self.direct * log_odds
        )

    def lasso(self):
        return self.hidden.weight.unflatten(0, self.output.shape).norm(dim=1).sum()

    def combiner(self):
        bias = self.bias.mean() + CLIP_LEEWAY
        fitted = (
            self.hidden.weight.T,
            self.hidden.bias,
            self.output.ravel() / MEMBERS,
            bias,
            self.direct.mean(),
        )
        arrays = (np.array(each.detach().numpy(), order="C") for each in fitted)
        figures = np.float32([0.45 * np.exp(-CLIP_LEEWAY), CLIP_LEEWAY / EVENT_FAMILIARITY])
        return Combiner(self.mean, self.deviation, *arrays, *figures)


def _losses(network, questions, chosen):
    """[question]: of a false event, of a miss, and of leaving the scan's ranking."""
    rows, present = questions.rows(chosen)
    given, present = (
        torch.from_numpy(questions.inputs[rows[present]]).float(),
        torch.from_numpy(present),
    )
    logits = torch.full((*rows.shape, MEMBERS), _ABSENT).index_put((present,), network(given))
    scan = torch.full(rows.shape, _ABSENT).index_put(
        (present,), given[:, 0].clamp(min=LOG_ODDS_FLOOR)
    )
    allowed, right = (
        torch.from_numpy(each[rows])[..., None] for each in (questions.allowed, questions.right)
    )
    softplus = torch.nn.functional.softplus
    total = softplus(logits.logsumexp(1))
    false = total - softplus(logits.masked_fill(~allowed, _ABSENT).logsumexp(1))
    lenient = (
        logits
        + CLIP_LEEWAY * torch.from_numpy(questions.case[chosen] == "real clip")[:, None, None]
    )
    miss = softplus(lenient.logsumexp(1)) - lenient.masked_fill(~right, _ABSENT).logsumexp(1)
    drift = (
        scan.softmax(1)[..., None] * (scan.log_softmax(1)[..., None] - logits.log_softmax(1))
    ).sum(1)
    return torch.stack([false, miss * right.any(1), drift], dim=1).sum(2)
