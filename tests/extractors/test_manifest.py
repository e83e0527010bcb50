import contextlib
import hashlib
import shutil
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teachbox.errors import ModelError
from teachbox.extractors import load
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import Manifest, read_manifest
from teachbox.extractors.taps import Tap
from teachbox.util.tomlfile import parse_toml
from tests.extractors.networks import tiny_onnx, write_model

TEXT = """\
[weights]
file = "mine.onnx"
[input]
medium = "picture"
size = [224, 224]
mean = [1, 2, 3]
[[taps]]
tensor = "features"
pool = "mean"
axes = [2, 3]
"""


def read(content):
    Path("mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_manifest(Path("mine.toml"))


def fingerprint(text=TEXT, weights="0" * 64):
    return read(text).fingerprint(weights)


def test_saved_by_a_windows_editor():
    assert read(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == read(TEXT)
    with pytest.raises(ModelError, match="UTF-8"):
        read(TEXT.encode("utf-16"))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("size =", "sise =", "sise"),
        ("[224, 224]", "[224, 0]", r"input.size\[1\]"),
        ("[224, 224]", "[224, 100000]", r"input.size\[1\]"),
        ("[1, 2, 3]", "[1, nan, 3]", r"input.mean\[1\]"),
        ("mean = [1, 2, 3]", "std = [1, 0, 1]", r"input.std\[1\]"),
        ('"picture"', '"smell"', "input.medium"),
        ('medium = "picture"', "", "medium"),
        ('"mean"', '"median"', r"taps\[0\].pool"),
        ("axes = [2, 3]", "", "`pool` and `axes` go together"),
        ("axes = [2, 3]", "axes = [2, 2]", "an axis twice"),
        ("axes = [2, 3]", "axes = [2, 3]\ngrid = [2]", "`grid` needs"),
        ("axes = [2, 3]", "axes = [2, 3]\noutput = 1", "only one of"),
        ('"mine.onnx"', '"../mine.onnx"', "`file` must be a bare name"),
        ('"mine.onnx"', '".."', "`file` must be a bare name"),
        ('"mine.onnx"', '"a"\nurl = "http://127.0.0.1/a"', "needs a `sha256`"),
        ('"mine.onnx"', '"a"\nsha256 = "abc"', "weights.sha256"),
        ('"mine.onnx"', '"a"\nurl = "file:///a"', "weights.url"),
        ("[[taps]]", "[[taps]]\n" * 17, "<= 16"),
        ("[[taps]]", "[tuning]\nmagic = 1\n[[taps]]", "magic"),
        ("[[taps]]", "[[taps]", "line 7"),
        ("[[taps]]", "#" * 70_000, "over 65,536 bytes"),
        ("[224, 224]", "[" * 5000, "mine.toml"),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_are_named(old, new, named):
    with pytest.raises(ModelError, match=named):
        read(TEXT.replace(old, new))


@given(
    st.lists(
        st.tuples(
            st.integers(0, len(TEXT)),
            st.integers(0, 6),
            st.binary(max_size=4) | st.sampled_from(TEXT.encode().split()),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_edit_gives_a_manifest_or_a_model_error(edits):
    content = TEXT.encode()
    for start, length, inserted in edits:
        content = content[:start] + inserted + content[start + length :]
    with contextlib.suppress(ModelError):
        assert len(parse_toml(content, Manifest, "manifest", ModelError).fingerprint("0")) == 64


def test_the_fingerprint_is_fixed_for_good():
    facts = (
        f'["{"0" * 64}", "picture", {{"mean": [1.0, 2.0, 3.0], "size": [224, 224]}}, '
        '[{"axes": [2, 3], "pool": "mean", "tensor": "features"}]]'
    )
    assert fingerprint() == hashlib.sha256(facts.encode()).hexdigest()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mine.onnx", "renamed.onnx"),
        ("[weights]", 'description = "Mine"\n[weights]'),
        ("[1, 2, 3]", '[1.0, 2.0, 3.0]\nchannels = "RGB"\nstd = [1, 1, 1]'),
        ("[[taps]]", "[tuning]\n[[taps]]"),
    ],
)
def test_the_fingerprint_ignores(old, new):
    assert fingerprint(TEXT.replace(old, new)) == fingerprint()


def test_the_fingerprint_survives_new_fields():
    class LaterTap(Tap, frozen=True):
        novelty: float = 1.0

    manifest = read(TEXT)
    later = LaterTap(**msgspec.structs.asdict(manifest.taps[0]))
    assert msgspec.structs.replace(manifest, taps=(later,)).fingerprint("0" * 64) == fingerprint()


def test_the_fingerprint_covers_weights_input_and_taps():
    edits = [("224]", "200]"), ("mean = [", "std = ["), ('"mean"', '"max"'), ("features", "other")]
    prints = [fingerprint(), fingerprint(weights="1" * 64)]
    prints += [fingerprint(TEXT.replace(*edit)) for edit in edits]
    assert len(set(prints)) == len(prints)


def test_a_moved_model_is_the_same_and_is_named_by_its_full_path(tmp_path):
    first = load(write_model(tmp_path / "here", tiny_onnx())).identity
    shutil.move("here", "there")
    second = load("there/tiny.toml").identity
    assert second.fingerprint == first.fingerprint
    assert Path(second.name) == tmp_path / "there" / "tiny.toml"


@pytest.mark.parametrize("name", named_models())
def test_named_models_are_described(name):
    assert read_manifest(named_models()[name]).description


def test_names_that_are_no_model():
    with pytest.raises(ModelError, match=r"no model 'mobilnet': choose .*mobilenet.*vectors:D"):
        load("mobilnet")
    with pytest.raises(ModelError, match=r"absent\.toml can't be read"):
        load("absent.toml")
    with pytest.raises(ModelError, match=r"absent\.toml can't be read"):
        load("~nobody-at-all/absent.toml")
