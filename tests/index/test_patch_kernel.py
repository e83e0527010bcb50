import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from teachbox.rules.learned.area import box_around_peak
from teachbox.rules.learned.patch_evidence import FIELDS, patch_evidence
from teachbox.scan.patches import match_patches


@given(seed=st.integers(0, 1000), depth=st.integers(1, 40), patches=st.integers(1, 200))
@example(seed=0, depth=16, patches=64)
def test_the_kernel_finds_each_patchs_greatest_product_both_ways(seed, depth, patches):
    query, *examples = np.random.default_rng(seed).integers(-127, 128, (4, depth, patches), np.int8)
    products = np.einsum("dq,edp->eqp", query, examples, dtype=np.int64).clip(0) / 127**2
    forward, backward = match_patches(query, np.array(examples))
    np.testing.assert_allclose(forward, products.max(axis=2), rtol=1e-6)
    np.testing.assert_allclose(backward, products.max(axis=1), rtol=1e-6)


def scene(*things):
    """5 × 6 patches of background, with other unit vectors at (axis, row, column)."""
    kinds = np.zeros((5, 6), int)
    for axis, row, column in things:
        kinds[row, column] = axis
    return np.ascontiguousarray(127 * np.eye(4, dtype=np.int8)[:, kinds.ravel()])


def evidence_for(query, *classes):
    values, salience, _ = patch_evidence(query, np.array(classes)[:, None].copy(), 6)
    return [dict(zip(FIELDS, row.tolist(), strict=True)) for row in values], salience


def test_a_thing_that_has_moved_is_found_anywhere_but_not_in_place():
    (own, other, empty), salience = evidence_for(
        scene((1, 3, 4)), scene((1, 1, 1)), scene((2, 1, 1)), scene()
    )
    assert [own["fit"], other["fit"]] == pytest.approx([1, 29 / 30])
    assert [own["worst_part"], empty["worst_part"]] == pytest.approx([0, -0.25], abs=1e-6)
    assert [own["margin"], other["margin"]] == pytest.approx([1, 0], abs=1e-4)
    assert [own["own_part_presence"], other["own_part_presence"]] == pytest.approx([1, 0], abs=1e-6)
    assert empty["near"] > own["near"] == pytest.approx(other["near"])
    assert salience[0].argmax() == 3 * 6 + 4


def test_a_hidden_part_speaks_for_no_state():
    states = scene((1, 2, 2)), scene((2, 2, 2))
    (shut, opened), _ = evidence_for(states[0], *states)
    assert shut["wins"] > 3 > opened["wins"] == 0
    (shut, opened), _ = evidence_for(scene((3, 2, 2)), *states)
    assert shut == pytest.approx(opened)
    assert shut["wins"] == 0


def test_the_box_holds_the_peaks_own_blob_and_no_other():
    salience = np.zeros((6, 8), np.float32)
    salience[1:4, 4:6], salience[2, 5], salience[5, 0] = 0.5, 1, 0.9
    assert box_around_peak(salience) == (4, 1, 6, 4)
    assert box_around_peak(np.zeros((2, 3), np.float32)) == (0, 0, 3, 2)
