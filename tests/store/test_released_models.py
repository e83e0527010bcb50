"""Stores and bundles that the first release made with real models. Never remake them.

Each holds two made-up examples of each of the demo's first three classes.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import teachbox
from teachbox import extractors
from teachbox.demo import scenes, sounds
from teachbox.extractors.loading import named_models
from teachbox.extractors.manifest import read_manifest
from tools.kit import command

FIXTURES = Path(__file__).with_name("format1")
MATERIAL = {"mobilenet": scenes, "whisper": sounds, "yamnet": sounds}

# A store opens only with its own fingerprint, so a change here locks users out of theirs.
FINGERPRINTS = {
    "dinov2": "9b349153dd81deeb1c8a195d27ea79c4b77dc3f7da4dd15e93aaef5a74c30067",
    "inception": "7743ff4d64707e40c08d27a10100240d35dab512837409f19bddfcd5f0a8a7df",
    "mobilenet": "89007a85285bafeb3a63a91e50ed714df08360d2a3d9b6f4628b77e638c73678",
    "squeezenet": "f650abed4701b91c5dc7f0219bb20afc7e95c551c37d081367348e97bde56641",
    "vggish": "7f4aeaa563ce02e985eefd7ae6257a2cd4e4a4f2bd9f4dcd0d6e416800a6c435",
    "vggish-10s": "1f78fb9713e67f731d809fa42fec905306adc0dc1cbe76ea7ce550445bdaae42",
    "whisper": "2248c5107cf0f23ca47b040aef9505d017388b772aadbe48429c57c712707396",
    "yamnet": "c31d504652afc0b4bdd9bdf4a9268a6e730b2125c923b44cdb23404c4aa20941",
}
WITH_MOMENTS = {
    "whisper": "b69551a33288dd27b281932691b99cf0b6450ce35d9ec5be167455214f600ab3",
    "yamnet": "e393cbd2de49ff37243f5c41887696965bb6f45fa3259997131f14583f9ba4ba",
}


def test_every_named_model_keeps_its_fingerprint_without_patches():
    manifests = {name: read_manifest(path) for name, path in named_models().items()}
    # Users convert VGGish and Inception themselves, so their manifests name no checksum.
    found = {name: m.fingerprint(m.weights.sha256 or "0" * 64) for name, m in manifests.items()}
    assert found == FINGERPRINTS


def test_mobilenet_with_its_patches_keeps_its_fingerprint():
    assert extractors.load("mobilenet").identity.fingerprint == (
        "b2a1559d8ba0aa63d4fc5fb1c588014faae4cfcb228a95912bbf3aeefa6a19a2"
    )


def test_dinov2_with_its_patches_and_mobilenet_keeps_its_fingerprint():
    assert extractors.load("dinov2").identity.fingerprint == (
        "167a93de686127238cd1cbbbab7442c06e4d523e84f5db1daab35b80ca4b3fbe"
    )


@pytest.mark.parametrize("model", WITH_MOMENTS)
def test_sound_models_with_their_moments_keep_their_fingerprints(shared, model):
    assert extractors.load(model).identity.fingerprint == WITH_MOMENTS[model]


def copied(model):
    shutil.copytree(FIXTURES / model, "store")


def imported(model):
    command.teachbox("import", FIXTURES / f"{model}.teachbox", "--store", "store")


@pytest.mark.parametrize("model", MATERIAL)
@pytest.mark.parametrize("make", [copied, imported])
@pytest.mark.parametrize("named", [False, True], ids=["by itself", "by name"])
def test_they_open_whole_and_answer(request, model, make, named):
    if model == "yamnet":
        request.getfixturevalue("shared")
    make(model)
    material = MATERIAL[model]
    with teachbox.open("store", model if named else None) as box:
        box.verify()
        assert box.classes() == dict.fromkeys(material.LABELS[:3], 2)
        for number, label in enumerate(box.classes()):
            taught, unseen = (
                material.example(label, np.random.default_rng([number, seed])) for seed in (0, 9)
            )
            assert box.classify(taught).label == label
            assert box.classify(unseen).best == label
            [take] = box.store.takes(label)
            assert all(box.store.media(example.id) for example in box.store.examples(take.id))


@pytest.mark.parametrize("model", WITH_MOMENTS)
def test_migrate_gives_a_sound_store_moments(shared, model):
    copied(model)
    command.teachbox("migrate", "--store", "store", "--model", model, "--to", "moved")
    with teachbox.open("store") as old, teachbox.open("moved") as new:
        assert (len(old.extractor.patch_grids), len(new.extractor.patch_grids)) == (0, 2)
        assert new.classes() == old.classes()
        for label in new.classes():
            assert new.classify(sounds.example(label, np.random.default_rng(9))).label == label
