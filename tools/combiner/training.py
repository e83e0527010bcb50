"""Fitting the combiner's weights to gathered evidence, by cross-entropy."""

from collections import Counter

import numpy as np
import torch

from teachbox.rules.learned.combiner import LOG_ODDS_FLOOR, MAX_DEVIATIONS, Combiner

MEMBERS, HIDDEN = 4, 24  # small networks are fitted side by side, and their mean is one network
ERROR_COST = 0.45
_STEPS, _BATCH, _RATE = 5000, 256, 0.01
_SPARSITY = 0.0003  # a group lasso, so that evidence which adds little is not relied on
_ABSENT = -1e4

# How often each case is drawn, where others count 1. These are the combiner's priors.
CASE_WEIGHTS = {
    "turned": 3.5,
    "untaught thing": 2.5,
    "untaught thing, anywhere": 0.8,
    "other bare place": 0.3,
    "any angle": 0.3,
    "new light": 4,
    "taught night": 1.5,
    "faint at night": 2.5,
    "untaught night": 1.5,
    "blocked": 5,
    "other scene": 0.3,
    "lamp": 0.3,
    "car park": 1.5,
    "several rooms": 1.5,
    "untaught gesture": 1.3,
    "untaught gesture elsewhere": 1.3,
    "photos": 8,
    "few photos": 3,
    "taught picture": 0.3,
    "untaught class": 0.4,
    "unrelated photo": 3,
    "groceries": 2.5,
    "untaught grocery": 0.8,
    "one of many": 0.7,
    "none of many": 0.7,
}
# Among varied photos the scan's ranking is hard to beat, and so few sets are easily overfitted.
# There the scan's scores are a second target, as in distillation.
_DISTILLED = "photos", "few photos", "untaught class"
_DISTILLATION = 2.0


def fit_combiner(questions, start=None, caution=0.0, seed=0):
    """`start` is a combiner for the first of the fields, to go on from where episodes are few.

    `caution` is added to the log odds of unknown, which trades wrong labels for unknowns.
    """
    steps, rate = (_STEPS, _RATE) if start is None else (_STEPS // 4, _RATE / 3)
    questions = questions.pick(questions.accepted.any(axis=1))
    counts = Counter(questions.case.tolist())
    weights = np.array([CASE_WEIGHTS.get(case, 1) / counts[case] for case in questions.case])
    random = np.random.default_rng(seed)
    batches = random.choice(len(weights), (steps, _BATCH), p=weights / weights.sum())

    inputs = questions.inputs.reshape(*questions.present.shape, -1)
    drawn = batches[:100].ravel()
    sample = inputs[drawn][questions.present[drawn]].astype(np.float32)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-3

    torch.manual_seed(seed)
    hidden = torch.nn.Linear(len(mean), MEMBERS * HIDDEN)
    output = torch.nn.Parameter(torch.randn(MEMBERS, HIDDEN) / 10)
    bias, direct = (torch.nn.Parameter(torch.full([MEMBERS], first)) for first in (0.0, 0.5))
    if start is not None:
        _copy(start, hidden, output, bias, direct)
    parameters = [*hidden.parameters(), output, bias, direct]
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps)
    columns = questions.present, questions.accepted, np.isin(questions.case, _DISTILLED)
    for batch in batches:  # tensors are [query, candidate, member]
        given = torch.from_numpy(inputs[batch]).float()
        standard = (given - torch.from_numpy(mean)) / torch.from_numpy(deviation)
        units = hidden(standard.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)).relu()
        log_odds = given[..., :1].clamp(min=LOG_ODDS_FLOOR)
        logits = (units.unflatten(2, output.shape) * output).sum(3) + bias + direct * log_odds
        loss = _loss(logits, log_odds, *(torch.from_numpy(c[batch][..., None]) for c in columns))
        lasso = hidden.weight.unflatten(0, output.shape).norm(dim=1).sum()
        optimizer.zero_grad()
        (loss + _SPARSITY * lasso).backward()
        optimizer.step()
        schedule.step()

    fitted = hidden.weight.T, hidden.bias, output.ravel() / MEMBERS, bias.mean(), direct.mean()
    arrays = (np.array(each.detach().numpy(), order="C") for each in fitted)
    combiner = Combiner(mean, deviation, *arrays, np.float32(ERROR_COST), np.float32(1))
    combiner = combiner._replace(output_bias=combiner.output_bias - np.float32(caution))
    some = questions.pick(drawn[:3000])
    best, margins = decisions(combiner, some)
    right = some.accepted[np.arange(len(best)), best] & ~some.accepted[:, -1]
    return combiner._replace(usual_margin=np.float32(np.median(margins[right])))


@torch.no_grad()
def _copy(start, hidden, output, bias, direct):
    known = torch.from_numpy(start.hidden_weights.T).unflatten(1, (2, -1))  # evidence, then leads
    hidden.weight.zero_().unflatten(1, (2, -1))[..., : known.shape[2]] = known
    hidden.bias[:] = torch.from_numpy(start.hidden_bias)
    output[:] = MEMBERS * torch.from_numpy(start.output_weights).view_as(output)
    bias[:], direct[:] = float(start.output_bias), float(start.log_odds_weight)


def _loss(logits, log_odds, present, accepted, distilled):
    """−log of the probability of all the answers that a query accepts, and any distillation."""
    logits = logits.masked_fill(~present, _ABSENT)
    every = torch.nn.functional.pad(logits, (0, 0, 0, 1))  # unknown has the logit 0
    surprise = every.logsumexp(1) - every.masked_fill(~accepted, _ABSENT).logsumexp(1)
    scan = log_odds.masked_fill(~present, _ABSENT).softmax(1)
    drift = -(scan * logits.log_softmax(1)).sum(1)
    return (surprise + _DISTILLATION * distilled * drift).mean(0).sum()


def decisions(combiner, questions):
    """For each query, the best candidate and its margin, from the rule's own code."""
    best, margins = [], []
    for inputs, present in zip(questions.inputs, questions.present, strict=True):
        logits = combiner.logits(inputs[present, 0].astype(np.float32))
        best.append(logits.argmax())
        margins.append(combiner.margin(logits))
    return np.array(best), np.array(margins)


def outcomes(combiner, questions):
    """For each query: whether the answer is right, wrongly unknown, or a wrong label."""
    best, margins = decisions(combiner, questions)
    unknown = margins < 0
    right = questions.accepted[np.arange(len(best)), np.where(unknown, -1, best)]
    return np.c_[right, ~right & unknown, ~right & ~unknown]


def save(path, combiners):
    """`combiners` is by the number of grids that each reads."""
    arrays = {
        f"{grids}/{name}": array
        for grids, combiner in combiners.items()
        for name, array in combiner._asdict().items()
    }
    with path.open("wb") as file:
        np.savez(file, **arrays)
