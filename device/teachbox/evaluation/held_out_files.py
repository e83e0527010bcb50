"""Testing a store on labelled files."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from teachbox.box import Box
from teachbox.core.prediction import Prediction
from teachbox.errors import InputError
from teachbox.evaluation.report import Report
from teachbox.evaluation.sweep import variants
from teachbox.index.index import Index
from teachbox.media.archives import File, on_disk
from teachbox.pipeline.teaching import source_hash
from teachbox.util.parallel import in_parallel


def evaluate_files(
    box: Box,
    files: Mapping[str, Sequence[File]],
    *,
    sweep: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Classify each label's files, apart from those that were taught."""
    box.require_examples()
    box.refit()
    builder, region = box.index.builder, box.region
    report = Report.begin(box, on_files=True)
    cases = [(label, path) for label, paths in files.items() for path in paths]
    indexes = {report.segments: box.index}
    right: Counter[int] = Counter()

    def answers(case: tuple[str, File]) -> dict[int, Prediction] | None:
        label, file = case
        with on_disk(file) as path:
            return answers_for(label, path)

    def answers_for(label: str, path: Path) -> dict[int, Prediction] | None:
        if box.store.has_source(label, source_hash(path) or "", region):
            return None
        samples = [replace(sample, data=np.empty(0)) for sample in box.samples(path)]
        verdicts = {}
        for count, index in indexes.items():
            classified = ((s, index.classify(s.vector)) for s in samples if s.vector is not None)
            if (verdict := box.modality.verdict(classified)) is None:
                raise InputError(f"There is nothing to classify in {path}: it is empty or silent.")
            verdicts[count] = verdict
        return verdicts

    with ExitStack() as stack:
        for count, variant in variants(builder).items() if sweep else ():
            if count not in indexes:
                indexes[count] = stack.enter_context(closing(Index(box.store, variant)))
        for done, ((label, path), outcome) in enumerate(in_parallel(answers, cases), 1):
            try:
                verdicts = outcome.result()
            except InputError as error:
                report.unreadable.append(str(error))
            else:
                if verdicts is None:
                    report.already_taught += 1
                else:
                    report.record(label, verdicts[report.segments], str(path))
                    right.update(c for c, verdict in verdicts.items() if verdict.best == label)
            if on_progress:
                on_progress(done, len(cases))
    if sweep and report.tested:
        report.sweep = {count: right[count] / report.tested for count in sorted(indexes)}
    report.suspects.sort(key=lambda suspect: -suspect.confidence)
    return report
