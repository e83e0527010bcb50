"""Teach, restart, and measure: the whole product in a few seconds."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from statistics import median
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from teachbox.box import Box
from teachbox.pipeline.base import Item

TAUGHT = 5
TESTED = 20


class Material(Protocol):
    """A module that makes up things to teach."""

    @property
    def MODEL(self) -> str: ...  # noqa: N802

    @property
    def LABELS(self) -> tuple[str, ...]: ...  # noqa: N802

    def example(self, label: str, rng: np.random.Generator) -> Item: ...

    def stream(self, rng: np.random.Generator) -> Iterator[tuple[NDArray[Any], float]]: ...


def material_for(*, sound: bool) -> Material:
    return cast(Material, import_module(f"teachbox.demo.{'sounds' if sound else 'scenes'}"))


@dataclass(frozen=True)
class Score:
    right: int
    unknown: int
    seconds: float  # the median for one answer


def teach(box: Box, material: Material, label: str, rng: np.random.Generator) -> float:
    """Returns the seconds until the take was on disk."""
    items = [material.example(label, rng) for _ in range(TAUGHT)]
    start = time.perf_counter()
    box.teach(label, items)
    return time.perf_counter() - start


def examine(box: Box, material: Material, label: str, rng: np.random.Generator) -> Score:
    answers, seconds = [], []
    for item in [material.example(label, rng) for _ in range(TESTED)]:
        start = time.perf_counter()
        answers.append(box.classify(item).label)
        seconds.append(time.perf_counter() - start)
    return Score(answers.count(label), answers.count(None), median(seconds))
