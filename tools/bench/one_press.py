"""Accuracy after one press or a few photos, beside a logistic head, and what each stage earns.

The episodes are those of tools/combiner. Each half of the rooms, things, parking spaces, products
and photo sets is answered by a combiner that was fitted on the other half alone.
"""

from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from teachbox import extractors
from teachbox.core.arrays import signed_root, unit_length
from teachbox.rules.learned import patch_evidence, whole_evidence
from tools.combiner.evidence import Questions, gather, stagings
from tools.combiner.material import FOLDS, Material
from tools.combiner.training import fit_combiner, outcomes
from tools.kit.report import print_table

ONE_THREAD = True
EVERYDAY = (
    *("bare place", "turned", "moved", "half size", "other place", "untaught thing"),
    *("same room", "other room", "several rooms", "untaught gesture", "car park"),
    *("groceries", "untaught grocery", "few photos", "photos", "untaught class", "unrelated photo"),
)
FIXED = "new light", "taught night", "untaught night", "passer-by", "blocked"


def add_arguments(parser):
    parser.add_argument("--model", default="mobilenet")
    parser.add_argument("--share", type=float, default=1.0, help="of the episodes, to be quicker")


def logistic_head(model, episode):
    """Whether it is right, for each everyday query. It always answers with a label."""

    def features(vectors):
        return unit_length(signed_root(np.array(vectors)[:, : model.identity.tap_sizes[0]]))

    queries = [query for query in episode.queries if query.case in EVERYDAY]
    labels = [label for label, vectors in episode.taught for _ in vectors]
    guesses = labels[:1] * len(queries)
    if queries and len(set(labels)) > 1:
        head = LogisticRegression(alpha=0.01, class_weight="balanced")
        head.fit(features([vector for _, vectors in episode.taught for vector in vectors]), labels)
        guesses = head.predict(features([query.vector for query in queries]))
    return [(q.case, guess in q.answers) for q, guess in zip(queries, guesses, strict=True)]


def cross_validated(questions):
    """{case: the percentages right, unknown and wrong}"""
    found = np.empty((len(questions.case), 3))
    for fold in FOLDS:
        own = questions.fold == fold
        found[own] = outcomes(fit_combiner(questions.pick(~own)), questions.pick(own))
    return {case: 100 * found[questions.case == case].mean(axis=0) for case in (*EVERYDAY, *FIXED)}


def without(questions, grids=(), fields=()):
    """With the evidence of these grids, and these fields of every grid, blanked."""
    names = [(None, name) for name in whole_evidence.FIELDS]
    names += [(grid, name) for grid in range(questions.grids) for name in patch_evidence.FIELDS]
    kept = np.array([grid not in grids and name not in fields for grid, name in names])
    return questions._replace(inputs=questions.inputs * kept)


def ablations(questions, model):
    first_patches = questions.grids - len(model.patch_grids)
    yield "All patches", {"grids": range(first_patches, questions.grids)}
    yield "All grids", {"grids": range(questions.grids)}
    if first_patches:
        yield "Cells", {"grids": [0]}
    for number, (depth, rows, columns) in enumerate(model.patch_grids, first_patches):
        yield f"Patches, {rows} × {columns} × {depth}", {"grids": [number]}
    yield "Matching anywhere", {"fields": patch_evidence.Anywhere._fields}
    yield "Comparing in place", {"fields": patch_evidence.InPlace._fields}
    yield "The whole picture", {"fields": whole_evidence.FIELDS}


def mean(table, cases):
    return np.mean([table[case] for case in cases], axis=0)


def run(arguments, targets):
    model, random = extractors.load(arguments.model), np.random.default_rng(0)
    parts, head = [], defaultdict(list)
    for fold in FOLDS:
        for episodes in stagings(Material(arguments.data, fold), model, share=arguments.share):
            parts.append(gather(model, episodes, fold, random))
            for episode in episodes:
                for case, right in logistic_head(model, episode):
                    head[case].append(100 * right)
    questions = Questions.joined(parts)

    table = cross_validated(questions)
    ablated = {
        name: cross_validated(without(questions, **what))
        for name, what in ablations(questions, model)
    }
    rows = {c: [*table[c], *ablated["All patches"][c][::2], np.mean(head[c])] for c in EVERYDAY}
    rows["mean"] = mean(rows, EVERYDAY)
    header = ["Right", "Unknown", "Wrong", "No patches: right", "wrong", "Logistic head: right"]
    print_table(["%", *header], [[case, *map("{:.1f}".format, row)] for case, row in rows.items()])
    print_table(
        ["% without", "Right", "Wrong", "Fixed scenes: right", "wrong"],
        [
            [name, *map("{:.1f}".format, [*mean(each, EVERYDAY)[::2], *mean(each, FIXED)[::2]])]
            for name, each in ({"Nothing": table} | ablated).items()
        ],
    )
    for case, least in (
        ("moved", 97),
        ("half size", 85),
        ("other place", 92),
        ("untaught thing", 90),
    ):
        targets.at_least(f"{case}: % right", table[case][0], least)
    for case, least in ("moved", 90), ("other place", 80):
        targets.at_least(f"{case}, no patches: % right", ablated["All patches"][case][0], least)
