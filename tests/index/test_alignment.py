from functools import cache

import numpy as np
import pytest

from teachbox.core.arrays import unit_length
from teachbox.scan.alignment import align


def moments(count, rng):
    return unit_length(rng.normal(size=(count, 6)).astype(np.float32)).T.copy()


def best_mean(query, example, ends, penalty):
    """The recurrence, as it is written."""
    c = example.T @ query

    @cache
    def best(i, j):
        if i < 0 or j < 0:
            return 0 if i == -1 else -np.inf
        slower = best(i - 1, j - 2) + ((c[i, j - 1] if j else 0) + c[i, j]) / 2
        faster = best(i - 2, j - 1) + c[i - 1, j] + c[i, j]
        return max(best(i - 1, j - 1) + c[i, j], max(slower, faster) - penalty)

    return max(best(len(c) - 1, j) for j in range(c.shape[1] - ends, c.shape[1])) / len(c)


@pytest.mark.parametrize("count", [1, 2, 7, 30])
@pytest.mark.parametrize(("ends", "penalty"), [(1, 0.0), (12, 0.0), (12, 0.3)])
def test_it_finds_the_best_path(count, ends, penalty):
    rng = np.random.default_rng(count)
    query, example = moments(40, rng), moments(count, rng)
    mean, places, cosines = align(query, example, ends, penalty)
    assert mean == pytest.approx(best_mean(query, example, ends, penalty), abs=1e-5)
    assert places[-1] >= 40 - ends
    assert set(np.diff(places)) <= {0, 1, 2}
    np.testing.assert_allclose(cosines, (example * query[:, places]).sum(axis=0), atol=1e-5)


def test_a_copy_at_half_the_pace_is_found_where_it_lies():
    rng = np.random.default_rng(0)
    query, example = moments(60, rng), moments(10, rng)
    query[:, 30:50] = example.repeat(2, axis=1)
    mean, places, _ = align(query, example, 20, 0.0)
    assert mean == pytest.approx(1)
    assert ((places - 30) // 2).tolist() == list(range(10))
    assert align(query, example, 5, 0.0)[0] < 0.9
