"""A user's own model, whose manifest names a patch tap."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import teachbox
from teachbox import models
from teachbox.errors import ModelError
from teachbox.extractors import load
from tests.drawn import save_views, view, views
from tests.extractors.networks import features, picture, tiny_onnx, tiny_tflite, write_model
from tools import patches as patches_tool

CHANNELS = features(picture()).shape[-1]
PROJECTION = np.random.default_rng(0).normal(size=(CHANNELS + 1, 3))


def with_lines(path, *lines):
    with Path(path).open("a") as manifest:
        manifest.write("\n".join(["", *lines, ""]))
    return str(path)


def projected(folder, content, matrix=PROJECTION):
    np.save(folder / "p.npy", matrix)
    lines = "[[patches]]", 'tensor = "features"', "root = true", 'projection = "p.npy"'
    return with_lines(write_model(folder, content, [{"tensor": "pooled"}]), *lines)


@pytest.mark.parametrize("content", [tiny_onnx(), tiny_tflite()], ids=["onnx", "tflite"])
def test_patches_are_unit_vectors_after_the_other_taps(tmp_path, content):
    model = load(projected(tmp_path, content))
    wanted = np.sqrt(features(picture()).clip(0)) @ PROJECTION[:-1] + PROJECTION[-1]
    wanted /= np.linalg.norm(wanted, axis=2, keepdims=True)
    assert model.patch_grids == ((3, 5, 6),)
    assert_allclose(model.embed(picture())[CHANNELS:], wanted.transpose(2, 0, 1).ravel(), atol=1e-3)


def test_the_fingerprint_covers_the_projection_and_older_stores_do_without(tmp_path):
    before = load(write_model(tmp_path, tiny_onnx(), [{"tensor": "pooled"}])).identity
    one, other = (load(projected(tmp_path, tiny_onnx(), m)) for m in (PROJECTION, -PROJECTION))
    assert len({before.fingerprint, one.identity.fingerprint, other.identity.fingerprint}) == 3
    assert one.without_patches == before == load(before.name, stored=before).identity


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            ["[[patches]]", 'tensor = "pooled"', 'projection = "p.npy"'],
            "takes 2 channels|feature map",
        ),
        (["[[patches]]", 'tensor = "nothing"'], "no tensor 'nothing'"),
        (["[[patches]]", 'tensor = "features"', 'projection = "p.npy"'], "takes 2 channels"),
        (["[[patches]]", 'tensor = "features"', 'projection = "none.npy"'], "can't be read"),
        (["[[patches]]", 'tensor = "features"', 'projection = "tiny.bin"'], "must be a matrix"),
        (["[tuning]", 'combiner = "none.npz"'], "can't be read"),
        (["[tuning]", 'combiner = "p.npy"'], "no combiner"),
        (["[tuning]", 'combiner = "tiny.bin"'], "no combiner"),
    ],
)
def test_slips_are_named(tmp_path, lines, cause):
    np.save("p.npy", np.ones((3, 3)))
    manifest = with_lines(write_model(tmp_path, tiny_onnx()), *lines)

    def use():
        with teachbox.open("store", manifest) as box:
            box.teach("a", picture())
            box.classify(picture())

    with pytest.raises(ModelError, match=cause):
        use()


def test_a_fitted_projection_and_the_general_combiner_recognise_and_locate(monkeypatch):
    shutil.copy(Path(models.__file__).with_name("mobilenet.tflite"), "mine.tflite")
    manifest = with_lines(
        "mine.toml",
        *(
            "[weights]",
            'file = "mine.tflite"',
            "[input]",
            'medium = "picture"',
            "size = [224, 224]",
        ),
        *("[[taps]]", 'tensor = "head"', "[[patches]]", "tensor = 135", 'projection = "mine.npy"'),
    )
    for label in "apple", "key":
        save_views(Path("photos", label), label, 10)
    monkeypatch.setattr("sys.argv", ["patches", manifest, "photos", "--depth=12", "--things=40"])
    patches_tool.main()
    with teachbox.open("store", manifest) as box:
        assert box.extractor.patch_grids == ((12, 14, 14),)
        for label in "mug", "clock":
            box.teach(label, views(label))
        answers = [box.classify(view(label, 9)) for label in ("mug", "clock")]
    assert [(answer.label, bool(answer.area)) for answer in answers] == [
        ("mug", True),
        ("clock", True),
    ]
