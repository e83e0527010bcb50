import pytest
from hypothesis import given
from hypothesis import strategies as st

from teachbox.core.labels import check_label, normal_label, received_label
from teachbox.errors import InputError
from teachbox.live.class_list import ClassList
from tools.kit.stores import teach

ALIKE = [
    ("café", "cafe\u0301"),
    ("Mug", "Mug "),
    ("Mug", "\ufeffM\u200bu\xadg\u200d\u200e"),
    ("red mug", " red \xa0mug\u3000"),
    ("한", "\u1112\u1161\u11ab"),
]


@pytest.mark.parametrize(("plain", "odd"), ALIKE)
def test_labels_that_look_the_same_are_one_class(store, plain, odd):
    teach(store, plain, source="hash")
    assert teach(store, odd, source="hash") is None
    assert teach(store, odd).label == plain
    assert store.classes() == {plain: 4}
    assert len(store.takes(odd)) == 2
    classes = ClassList(store, [odd], background=[odd])
    assert (classes.keys(), classes.background, classes.follow(odd)) == ({1: plain}, {plain}, plain)
    assert store.forget("label", odd) == 4


@pytest.mark.parametrize(
    "label",
    [
        "mug",
        "MUG",
        "m²",
        "👩\u200d🔧",
        "❤\ufe0f",
        "1\ufe0f\u20e3",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
    ],
)
def test_what_shows_is_kept(label):
    assert check_label(label) == label


def test_a_label_that_shows_nothing_is_refused():
    with pytest.raises(InputError, match="blank"):
        check_label("\u200b \u3164")


@given(
    st.text("ae1 \xa0\u0301\u0344\u200b\u200d\ufe0f❤", min_size=1).filter(str.strip),
    st.integers(1, 200),
)
def test_whatever_format_1_took_has_one_normal_form(text, repeats):
    if (label := (text * repeats)[:200]).strip():
        normal = received_label(label)
        assert normal_label(normal) == check_label(normal) == received_label(normal) == normal
