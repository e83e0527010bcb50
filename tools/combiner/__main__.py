"""Fit the weights that turn a picture model's evidence into answers.

    python -m tools.combiner DATA OUTPUT.npz --model mobilenet

DATA holds data/images and data/real. Without --model it fits the general combiner, on several
networks. The file gets weights for the model with its patches, and for its stores without them.
"""

import argparse
import tempfile
from pathlib import Path

from teachbox import extractors
from tools.combiner.evidence import Questions, questions_for
from tools.combiner.general import assorted_models
from tools.combiner.material import FOLDS, Material
from tools.combiner.training import fit_combiner, save


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", help="a name, or the path of a manifest")
    parser.add_argument("--fold", type=int, choices=FOLDS, help="leave the other fold out")
    arguments = parser.parse_args()
    material = Material(arguments.data, arguments.fold)
    share = len(FOLDS) if arguments.fold is None else 1
    if arguments.model:
        model = extractors.load(arguments.model)
        questions = questions_for(model, material, share)
        counts = {questions.grids - len(model.patch_grids), questions.grids}
    else:
        with tempfile.TemporaryDirectory() as folder:
            models = list(assorted_models(arguments.data, Path(folder), material))
        questions = Questions.joined(
            questions_for(model, material, share / 2 / len(models), seed)
            for seed, model in enumerate(models)
        )
        counts = {0, 1}
    save(arguments.output, {count: fit_combiner(questions.with_grids(count)) for count in counts})
    print(f"{arguments.output}: fitted on {len(questions.case):,} queries")


if __name__ == "__main__":
    main()
