"""How well a store does on things that it was not taught, and what would help."""

from teachbox.evaluation.cross_validation import evaluate
from teachbox.evaluation.held_out_files import evaluate_files
from teachbox.evaluation.report import Report

__all__ = ["Report", "evaluate", "evaluate_files"]
