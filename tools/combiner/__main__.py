"""Fit the weights that turn a picture model's evidence into answers.

    python -m tools.combiner DATA OUTPUT.npz --model mobilenet

DATA holds data/images and data/real. Without --model it fits the general combiner, on several
networks. The file gets weights for the model with its patches, and for its stores without them.
A model with another `beside` it starts from that one's weights.
"""

import argparse
import tempfile
from pathlib import Path

from teachbox import extractors
from teachbox.rules.learned.combiner import load_combiner
from tools.combiner.evidence import Questions, questions_for
from tools.combiner.general import assorted_models
from tools.combiner.material import FOLDS, Material
from tools.combiner.training import fit_combiner, save


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", help="a name, or the path of a manifest")
    parser.add_argument("--fold", type=int, nargs="+", choices=FOLDS, help="use these, each alone")
    parser.add_argument("--share", type=float, default=2.0, help="of the episodes, to be quicker")
    parser.add_argument("--caution", type=float, default=0.0, help="log odds added to unknown")
    arguments = parser.parse_args()
    materials = [Material(arguments.data, fold) for fold in arguments.fold or [None]]
    share, start = arguments.share / len(materials), None
    if arguments.model:
        model = extractors.load(arguments.model)
        questions = Questions.joined(questions_for(model, each, share) for each in materials)
        counts = {questions.grids - len(model.patch_grids), questions.grids}
        if model.beside:
            start, _ = load_combiner(model.beside.tuning.combiner, questions.grids)
            counts = {questions.grids}
    else:
        with tempfile.TemporaryDirectory() as folder:
            models = list(assorted_models(arguments.data, Path(folder), materials[0]))
        questions = Questions.joined(
            questions_for(model, material, share / 2 / len(models), seed)
            for seed, model in enumerate(models)
            for material in materials
        )
        counts = {0, 1}
    combiners = {
        count: fit_combiner(questions.with_grids(count), start, arguments.caution)
        for count in counts
    }
    save(arguments.output, combiners)
    print(f"{arguments.output}: fitted on {len(questions.case):,} queries")


if __name__ == "__main__":
    main()
